"""Runs clang-tidy on each compiled file, but for those that passed and have not changed since."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SETTINGS = Path(__file__).parent.parent / ".clang-tidy"


def digest_of_inputs(tidy: str, entry: dict[str, str]) -> str:
    words = shlex.split(entry["command"])
    rule = subprocess.check_output([*words[:words.index("-o")], "-MM", entry["file"]], text=True)
    digest = hashlib.sha256((tidy + entry["command"]).encode())
    for path in [SETTINGS, *map(Path, shlex.split(rule.replace("\\\n", ""))[1:])]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(tidy: str, build: Path, entry: dict[str, str]) -> bool:
    stamp = build / "tidy" / digest_of_inputs(tidy, entry)
    if stamp.exists():
        return True
    result = subprocess.run([tidy, "-p", build, "--quiet", entry["file"]],
                            capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main(tidy: str, build: Path) -> None:
    (build / "tidy").mkdir(exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: passes(tidy, build, entry), entries))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
