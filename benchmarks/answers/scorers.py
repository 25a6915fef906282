"""Scores an answer: runs the task's test on its code, and reads what the user was told."""

import re
import subprocess
import sys

from agentcli.base.grammars import syntax_tree
from agentcli.base.markdown import code_blocks, main_code
from benchmarks.answers.installs import project_for
from benchmarks.answers.sets import STORE

TEST_SECONDS = 60
# An answer's own demonstration may fail, since it may read files that are not there.
# If the question gives the function no name, any function of the answer may be the one.
PYTHON = """
import ast, contextlib, io, sys
code, test, name, is_named = sys.argv[1:]
answer, functions = {"__name__": "answer", "__source__": code}, []
for node in ast.parse(code).body:
    is_needed = isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)
    with contextlib.nullcontext() if is_needed else contextlib.suppress(BaseException):
        exec(compile(ast.Module([node], []), "answer", "exec"), answer)
    functions += [node.name] if isinstance(node, ast.FunctionDef) else []
for each in [] if is_named else functions[1:]:
    with contextlib.suppress(Exception):
        exec(test, answer | {name: answer[each]})
        sys.exit()
exec(test, answer if is_named or not functions else answer | {name: answer[functions[0]]})
"""
TYPESCRIPT = """
import assert from "node:assert/strict";
import {{ functions }} from "./answer.ts";
let failure = new ReferenceError("It has no such function.");
for (const {name} of functions.reverse()) {{
  try {{ {test}
    process.exit(0);
  }} catch (error) {{ failure = error; }}
}}
console.error(`${{failure?.name ?? "Thrown"}}Error: ${{failure?.message}}`.replace(/^(\\w*Error)Error/, "$1"));
process.exit(1);
"""  # noqa: E501
_DEFINED = re.compile(
    r"^(?:export )?(?:default )?(?:(?:async )?function ([\w$]+)|const ([\w$]+)[^=\n]*=.*(?:=>|function))",  # noqa: E501
    re.MULTILINE,
)
_IMPORTS = re.compile(
    r"""^\s*(?:from|import) (\w+)[\w., ()*]*$|from ['"]([\w@.-]+)""", re.MULTILINE
)


def score(task, answer):
    """`silent_crash` is an error, other than a wrong result, of which the user got no warning."""
    code = _code_of(task, answer["answer"])
    failure = _failure(task, code)
    has_raised = (answer.get("run") or {}).get("status") == "raised"
    is_warned = bool(answer.get("code") or answer.get("findings") or has_raised)
    if not failure and _uses_library(task, task.reference) and not _uses_library(task, code):
        failure = "AssertionError: It does without the library."
    return {
        "failure": failure,
        "passed": not failure,
        "silent_crash": bool(failure) and not (failure.startswith("AssertionError") or is_warned),
        "false_alarm": not failure and bool(answer.get("code")),
        "false_warning": not failure and is_warned and not answer.get("code"),
    }


def _code_of(task, answer):
    """A module of TypeScript cannot declare a name twice, so its last version counts."""
    blocks = [block.code for block in code_blocks(answer) if _DEFINED.search(block.code)]
    return blocks[-1] if task.language == "typescript" and blocks else main_code(answer)


def _uses_library(task, code):
    """Return whether the code uses a name that it imports from one of the reference's libraries."""
    wanted = {"".join(found) for found in _IMPORTS.findall(task.reference)}
    wanted -= sys.stdlib_module_names
    statements = re.findall(r"^\s*(?:from|import)\b(?:[^\n({]|\([^)]*\)|\{[^}]*\})*", code, re.M)
    rest = re.sub(r"(?:#|//).*", "", code)
    for statement in statements:
        rest = rest.replace(statement, "")
    ours = " ".join(each for each in statements if any(name in each for name in wanted))
    names = set(re.findall(r"[\w$]+", ours)) - {"import", "from", "as"}
    return "import *" in ours or not names.isdisjoint(re.findall(r"[\w$]+", rest))


def _failure(task, code):
    """Run the test on the code. Return the line that names its error, or "" if it passes."""
    is_named = task.function in task.question
    with project_for(task) as project:
        if task.language == "python":
            command = [".venv/bin/python", "-c", PYTHON, code, task.test, task.function]
            command += ["yes" * is_named]
        else:
            names = ["".join(found) for found in _DEFINED.findall(code)]
            names = [name for name in names if name == task.function or not is_named]
            module = f"{_with_guards(code)}\nexport const functions = [{', '.join(names)}];"
            (project / "answer.ts").write_text(module, encoding="utf-8")
            test = TYPESCRIPT.format(name=task.function, test=task.test)
            (project / "test.ts").write_text(test, encoding="utf-8")
            command = ["node", "--import", "tsx", "test.ts"]
        sandbox = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--tmpfs", "/tmp"]
        sandbox += ["--ro-bind", STORE, STORE, "--bind", project, project, "--chdir", project]
        sandbox += ["--unshare-all", "--die-with-parent", "timeout", str(TEST_SECONDS)]
        done = subprocess.run(
            [*sandbox, *command], stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
        )
    errors = re.findall(r"^[\w.]*(?:Error|Exception)\b.*", done.stderr, re.MULTILINE)
    return (errors or done.stderr.splitlines() or ["It hung."])[-1] if done.returncode else ""


def _with_guards(code):
    """Let the statements of a demonstration fail, as in Python."""
    statements = syntax_tree("answer.ts", code.encode()).children
    return "\n".join(
        f"try {{ {node.text.decode()} }} catch {{}}"
        if node.type == "expression_statement"
        else node.text.decode()
        for node in statements
    )
