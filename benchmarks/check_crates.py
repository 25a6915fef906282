"""False errors in working crates, and how many of their `use` paths are caught once misspelt.

Usage: python -m benchmarks.check_crates REGISTRY CRATE...

REGISTRY is a folder of unpacked crates, such as Debian's /usr/share/cargo/registry.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

USE = re.compile(r"(?m)^(use (?!crate|self|super)\w+(?:::\w+)+);")


def check(folder):
    command = [sys.executable, "-m", "agentcli", "check", "--offline", "--json", "src"]
    found = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    return [finding for finding in found["findings"] if finding["severity"] == "error"]


def main():
    registry = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as home:
        os.environ["CARGO_HOME"] = home
        Path(home, "config.toml").write_text(f'[source.local]\ndirectory = "{registry}"')
        for name in sys.argv[2:]:
            root = shutil.copytree(max(registry.glob(f"{name}-[0-9]*")), Path(home, name))
            texts = {file: file.read_text() for file in root.glob("src/**/*.rs")}
            errors, planted = check(root), 0
            for file, text in texts.items():
                changed, count = USE.subn(r"\1Zq;", text)
                file.write_text(changed)
                planted += count
            caught = sum(error["name"].endswith("Zq") for error in check(root))
            lines = sum(text.count("\n") for text in texts.values())
            print(f"{name}: {lines} lines, {len(errors)} errors; caught {caught} of {planted}")
            for error in errors[:10]:
                print(f"  {error['path']}:{error['line']} {error['message']}")


if __name__ == "__main__":
    main()
