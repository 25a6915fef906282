"""Follows a module's functions into the object or the class that now holds them."""

from collections import defaultdict
from collections.abc import Iterator

from agentcli.languages.repairs import Case, Repair
from agentcli.languages.typescript.repair import code
from agentcli.languages.typescript.repair.calls import Api, Call, calls_by_api
from agentcli.languages.typescript.repair.exports import Packages


def repairs(case: Case, packages: Packages) -> Iterator[Repair]:
    """All of a package's move at once, since a `catch` may hide that the others fail."""
    by_origin = defaultdict[str, dict[Call, str]](dict)
    for api, calls in calls_by_api(case, packages).items():
        ways = {call: _way_to(api, call, packages) for call in calls}
        by_origin[api.package.origin] |= {call: way for call, way in ways.items() if way}
    for origin, ways in by_origin.items():
        # Further arguments may be options that now belong to the constructor.
        left = [it for it in ways if ways[it].startswith("new ") and it.arguments[1:]]
        left = [call for call in left if not call.is_at(case.places_alike)]
        moved = [call for call in ways if call not in left]
        pairs = ((it.script, code.replaced(it.callee, ways[it], it.script)) for it in moved)
        moves = dict.fromkeys(f"{it.script.written(it.callee)} with {ways[it]}" for it in moved)
        yield from code.repairs_of(
            f"Replace {', '.join(moves)}.",
            f"In {origin}, only these exports have such a function.",
            "guess",
            code.by_script(pairs),
            case,
            [call.place for call in left],
        )


def _way_to(api: Api, call: Call, packages: Packages) -> str:
    """Return the one way to reach a function that its module lacks, or ""."""
    script, word = call.script, str(api)
    owner = script.written(call.callee).removesuffix(f".{word}")
    module = script.bindings.get(owner, "") if owner != word else ""
    if not module or call.is_promisified or call.node.type != "call_expression":
        return ""
    exports = packages.exports(api.package, module)
    shapes = list(filter(None, (exports.required, exports.imported, exports.default)))
    if not shapes or any(word in shape.members for shape in shapes):
        return ""
    inner, methods = shapes[0].inner, shapes[0].methods
    ways = [f"{owner}.{name}.{word}" for name in inner if word in inner[name]]
    ways += (f"new {owner}.{name}().{word}" for name in methods if word in methods[name])
    return ways[0] if len(ways) == 1 else ""
