"""Turns the rows of published sets into tasks. A row that does not suit gives `None`."""

import re

DS1000_LIBRARIES = {"Numpy", "Pandas", "Scipy", "Sklearn"}
# A solution is inserted after the test's own data, so the question's data is taken out of it.
DS1000_TEST = """
import ast
def assigned(node):
    names = (it for it in ast.walk(node) if isinstance(it, ast.Name))
    return {{name.id for name in names if isinstance(name.ctx, ast.Store)}}
inputs = assigned(ast.parse(exec_context.partition("[insert]")[0]))
given = {{ast.dump(node) for node in ast.parse({set_up!r}).body if assigned(node) & inputs}}
kept = [node for node in ast.parse(__source__).body if ast.dump(node) not in given]
test_execution(ast.unparse(ast.Module(kept, [])))
"""


def from_ds1000(row):
    """Only the problems that ask for a variable, and not for the body of a function."""
    parts = re.fullmatch(
        r"Problem:\n(.*)\nA:\s*<code>\n(.*)</code>\n(.*) = \.\.\. # put.*", row["prompt"], re.DOTALL
    )
    if not parts or row["metadata"]["library"] not in DS1000_LIBRARIES:
        return None
    problem, set_up, variables = (part.strip() for part in parts.groups())
    wish = f"Store the solution in the variable `{variables}`."
    return {
        "id": f"ds1000-{row['metadata']['problem_id']}",
        "question": f"{problem}\n\n```python\n{set_up}\n```\n{wish}",
        "test": row["code_context"] + DS1000_TEST.format(set_up=set_up),
        "reference": row["reference_code"],
        "style": row["metadata"]["library"],
    }


def from_ndonnx(row):
    return {
        "id": row["id"],
        "question": f"Using ndonnx: {row['task']}\n\n```python\n{row['prompt'].strip()}\n```",
        "test": f"import ndonnx as ndx\n{row['test']}",
        "function": re.findall(r"(?m)^def (\w+)", row["prompt"])[-1],
        "reference": row["prompt"] + row["canonical_solution"],
    }


READERS = {"ds1000": from_ds1000, "ndonnx": from_ndonnx}
