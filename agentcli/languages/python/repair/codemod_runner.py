"""Runs a codemod in the sandbox, on the files that a job lists, and logs those that it changes.

It is run by the project's own Python, so it may use only the standard library.
"""

import json
import os
import subprocess
import sys
from pathlib import Path


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    files, (module, function) = job["files"], job["entry"].split(":")
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")
    command = [
        sys.executable,
        "-c",
        f"import {module} as tool; raise SystemExit(tool.{function}())",
    ]
    usage = subprocess.run([*command, "--help"], capture_output=True, text=True).stdout
    command += ["--target-version", job["version"]] if "--target-version" in usage else []
    for paths in (list(files), ["."]):  # Some take files, and some a folder.
        subprocess.run([*command, *paths])
        texts = {name: Path(name).read_text(encoding="utf-8") for name in files}
        if changed := {name: text for name, text in texts.items() if text != files[name]}:
            break
    Path(os.environ["AGENTCLI_LOG"]).write_text(json.dumps(changed), encoding="utf-8")


if __name__ == "__main__":
    main()
