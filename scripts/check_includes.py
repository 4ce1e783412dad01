"""Keeps the layers of src in order. Static libraries would link whatever their direction."""

import re
import sys
from pathlib import Path

MAY_INCLUDE: dict[str, set[str]] = {
    "base": set(),
    "domain": {"base"},
    "store": {"base", "domain"},
    "engine": {"base", "domain", "store"},
    "wire": {"base", "domain"},
    "files": {"base", "domain", "wire"},
    "http": {"base"},
    "feeds": {"base", "domain", "store", "engine", "wire"},
    "api": {"base", "domain", "store", "engine", "wire", "files", "http", "feeds"},
    "cli": {"base", "domain", "store", "engine", "wire", "files", "http", "feeds", "api"},
}
# Libraries that are slow to compile, or that one layer must hide from the others.
LIBRARY_HOMES = {"rocksdb/": "store", "libpq": "store", "mysql": "store",
                 "boost/asio": "http", "boost/beast": "http",
                 "amqp": "feeds", "curl/": "feeds", "hiredis/": "feeds"}


def faults_in(file: Path, layer: str) -> list[str]:
    text = file.read_text()
    allowed = MAY_INCLUDE[layer] | {layer}
    banned = [path for path in re.findall(r'^#include "(.+)"', text, re.MULTILINE)
              if path.split("/")[0] not in allowed]
    banned += [path for path in re.findall(r"^#include <(.+)>", text, re.MULTILINE)
               for prefix, home in LIBRARY_HOMES.items()
               if path.startswith(prefix) and layer != home]
    return [f"{file}: {layer} must not include {path}" for path in banned]


def main(source: Path) -> None:
    faults = [fault for file in sorted(source.rglob("*")) if file.suffix in (".h", ".cpp")
              for fault in faults_in(file, file.relative_to(source).parts[0])]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
