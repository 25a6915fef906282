"""Follows a module's functions into the object or the class that now holds them."""

from collections import defaultdict
from collections.abc import Iterator

from agentcli.check.findings import TextEdit
from agentcli.languages.repairs import Case, Repair
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.calls import Call, calls_by_api
from agentcli.languages.typescript.repair.exports import Exports, Packages
from agentcli.languages.typescript.script import Script


def repairs(case: Case, packages: Packages) -> Iterator[Repair]:
    """All of a package's move at once, since a `catch` may hide that the others fail."""
    edits = defaultdict[str, dict[Script, list[TextEdit]]](dict)
    moves = defaultdict[str, dict[str, None]](dict)
    for api, calls in calls_by_api(case, packages).items():
        for call in calls:
            script, word = call.script, str(api)
            owner = script.written(call.callee).removesuffix(f".{word}")
            if packages.of(module := script.bindings.get(owner, ""), script.document):
                exports = packages.exports(api.package, module)
                for text in _ways_to(word, owner, exports, call):
                    edit = code.replaced(call.callee, text, script)
                    edits[api.package.origin].setdefault(script, []).append(edit)
                    moves[api.package.origin][f"{owner}.{word} with {text}"] = None
    for origin, own in edits.items():
        evidence = f"In {origin}, only these exports have such a function."
        yield from code.repairs_of(
            f"Replace {', '.join(moves[origin])}.", evidence, "guess", own, case
        )


def _ways_to(word: str, owner: str, exports: Exports, call: Call) -> list[str]:
    """Return the one way to reach a function that the module lacks, or nothing."""
    shapes = list(filter(None, (exports.required, exports.imported, exports.default)))
    if (
        not shapes
        or any(word in it.members for it in shapes)
        or call.node.type != "call_expression"
    ):
        return []
    ways = [f"{owner}.{name}.{word}" for name, own in shapes[0].inner.items() if word in own]
    ways += (
        f"new {owner}.{name}().{word}" for name, own in shapes[0].methods.items() if word in own
    )
    return ways if len(ways) == 1 else []
