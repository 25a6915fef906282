"""The sets of programming tasks, and the judging of an answer by its task's test."""

import ast
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.check_setup import interpreter

FOLDER = Path(__file__).with_name("tasks")
SETS = ("tuning", "more-tuning", "held-out", "famous")
TEST_SECONDS = 30
# The answer's own demonstration is left out, since it may read files that are not there.
RUNNER = """
import ast, sys
tree = ast.parse(sys.argv[1])
definitions = (ast.FunctionDef, ast.ClassDef)
first = next((index for index, node in enumerate(tree.body) if isinstance(node, definitions)), 0)
kept = (ast.Import, ast.ImportFrom, *definitions)
tree.body[first:] = [node for node in tree.body[first:] if isinstance(node, kept)]
exec(compile(tree, "answer", "exec"), answer := {})
exec(sys.argv[2], dict(answer))
"""


@dataclass(frozen=True)
class Task:
    id: str
    kind: str  # `changed` if it leans on an API that has changed, or else `ordinary`
    question: str
    test: str
    library: str = ""
    reference: str = ""  # an answer that passes
    outdated: str = ""  # an answer that passed with an older release

    @property
    def needed_names(self):
        """The names that the reference imports, and the attributes that it uses."""
        nodes = list(ast.walk(ast.parse(self.reference)))
        imported = {node.name for node in nodes if isinstance(node, ast.alias)}
        return imported | {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    def failure_of(self, code, environment):
        """Run the test on the code. Return the line that names its error, or "" if it passes."""
        command = [interpreter(environment), "-c", RUNNER, code, self.test]
        with tempfile.TemporaryDirectory() as folder:
            try:
                done = subprocess.run(
                    command, cwd=folder, capture_output=True, text=True, timeout=TEST_SECONDS
                )
            except subprocess.TimeoutExpired:
                return "It hung."
        errors = re.findall(r"^[\w.]+(?:Error|Exception)\b.*", done.stderr, re.MULTILINE)
        return (errors or done.stderr.splitlines() or ["It failed."])[-1] if done.returncode else ""


def read_tasks(name):
    lines = (FOLDER / f"{name.replace('-', '_')}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Task(**json.loads(line)) for line in lines]
