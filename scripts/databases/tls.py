"""A throw-away certificate authority, and a server's certificate from it."""

from dataclasses import dataclass
from pathlib import Path

from scripts.databases.process import run


@dataclass(frozen=True)
class Certificates:
    authority: Path
    certificate: Path
    key: Path


def make_certificates(folder: Path) -> Certificates:
    """The certificate names 127.0.0.1 alone, so `localhost` serves as a name that must fail."""
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "2"]
    run([*request, "-subj", "/CN=Throw-away CA", "-keyout", "ca.key", "-out", "ca.pem"], folder)
    run([*request, "-subj", "/CN=127.0.0.1", "-keyout", "server.key", "-out", "server.pem",
         "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1",
         "-addext", "basicConstraints=CA:FALSE"], folder)
    return Certificates(folder / "ca.pem", folder / "server.pem", folder / "server.key")
