"""Reads the documentation of variables and parameters, which have no docstrings."""

import ast
import inspect

from agentcli.languages.python.bindings import parameters_of
from agentcli.languages.python.syntax import Function, callee


def of_variable(assignment: ast.stmt, following: list[ast.stmt], lines: list[bytes]) -> str:
    """It is in the annotation, in a string that follows, or in Sphinx's `#:` comments above."""
    match following:
        case [ast.Expr(ast.Constant(str(text)))]:
            return text
    end = start = assignment.lineno - 1
    while 0 < start <= len(lines) and lines[start - 1].lstrip().startswith(b"#:"):
        start -= 1
    comment = b"\n".join(line.lstrip()[3:] for line in lines[start:end]).decode(errors="replace")
    return _of_annotation(getattr(assignment, "annotation", None)) or comment


def _of_annotation(annotation: ast.expr | None) -> str:
    """Read `Annotated[..., Doc("...")]`."""
    match annotation:
        case ast.Subscript(slice=ast.Tuple([_, *notes])):
            for note in notes:
                match note:
                    case ast.Call(_, [ast.Constant(str(text))]) if callee(note).endswith("Doc"):
                        return inspect.cleandoc(text)
    return ""


def of_parameters(function: Function) -> str:
    """Return a paragraph or more for each parameter, with its name in front."""
    docs = ((each.arg, _of_annotation(each.annotation)) for each in parameters_of(function.args))
    return "\n\n".join(f"{name}: {doc}" for name, doc in docs if doc)
