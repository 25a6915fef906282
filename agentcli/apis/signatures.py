"""Shortens a signature that is too long to take in."""

import re
from collections.abc import Collection

MIN_KEPT = 3  # parameters
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[-=]>|.""")


def parameter_names(signature: str) -> list[str]:
    return list(filter(None, map(_name_of, _split(signature.partition("\n")[0])[1])))


def shortened(signature: str, width: int, wanted: Collection[str]) -> str:
    """Drop annotations, and then later parameters. The `wanted` ones stay as they are."""
    signature = signature.removeprefix("export ").removeprefix("declare ")
    start, parameters, end = _split(signature)
    if len(signature) <= width // 2 or not parameters:
        return signature
    kept = [each if _name_of(each) in wanted else _without_annotation(each) for each in parameters]
    start, has_cut = re.sub(r"<.*>(?=\($)", "", start), False  # without type parameters
    for position in reversed(range(MIN_KEPT, len(kept))):
        is_too_long = len(start + ", ".join(kept) + end) + len(", ...") > width
        if is_too_long and _name_of(kept[position]) not in wanted:
            del kept[position]
            has_cut = True
    return start + ", ".join([*kept, *["..."] * has_cut]) + end


def _split(signature: str) -> tuple[str, list[str], str]:
    """Return what comes before the parameters, each of them, and what comes after."""
    start, opening, rest = signature.partition("(")
    parameters, depth = [""], 0
    for token in _TOKEN.finditer(rest):
        if not depth and token[0] == ")":
            return start + opening, [it.strip() for it in parameters if it], rest[token.start() :]
        if not depth and token[0] == ",":
            parameters.append("")
        else:
            parameters[-1] += token[0]
            depth += (token[0] in tuple("([{<")) - (token[0] in tuple(")]}>"))
    return signature, [], ""


def _name_of(parameter: str) -> str:
    return name[0] if (name := re.search(r"\w+", parameter)) else ""


def _without_annotation(parameter: str) -> str:
    name = re.match(r"([*.]*[\w$]+\??): ", parameter)
    _, has_default, default = parameter.partition(" = ")
    return name[1] + (f"={default}" if has_default else "") if name else parameter
