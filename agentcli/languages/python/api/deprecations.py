"""Reads a library's deprecation notes from its decorators, warnings and docstrings."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from agentcli.base.text import one_line
from agentcli.languages.python.api.conditions import Defaults, defaults_of, passed_if
from agentcli.languages.python.syntax import Function, callee, dotted, strings

MAX_NOTE_LENGTH = 600
# Each is a whole word of a name or a sentence: `TRANSFORMERS` and `featurenames` have none.
SIGN = re.compile(
    r"(?i:deprecat)|FutureWarning|(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:renam|(?:re)?moved|legacy|expired|former|obsolete)"
)
_ADVISES = re.compile(
    r"\b(?:deprecat|(?:re)?moved?\b|renamed|replaced|instead|no longer|still available|use\b)", re.I
)
_REWORDED = re.compile(r"(?:^|\. )(?:Use (?:\S+ ){1,4}instead\.|Deprecated(?:\.| since))")
_ANNOUNCES_REMOVAL = re.compile(r"deprecat|(?:will be|been|was|is) (?:removed|renamed|moved)", re.I)
_WARNS = re.compile(r"(?:^|\.)_*(?!maybe|check)(?:warn|deprecat|[a-z]\w*_warning$)\w*$")
_MARKS = re.compile(r"deprecat(?:ed?|ion)", re.I)
_ABOUT_KEYWORDS = re.compile(r"kw|arg|param|keyword|positional|option|instance|named", re.I)
_NAMES_SUCCESSOR = re.compile(r"alternat|replace|new|instead|use|successor", re.I)
_DIRECTIVE = re.compile(
    r"^( *)(?:\.\. deprecated ?::|!!! \w+ \"Deprecated\"|Deprecated[:.])(.*(?:\n+\1 +\S.*)*)", re.M
)
_DOCUMENTED_PARAMETER = re.compile(r"^(?::param )?(\w+) ?:", re.M)
_SUBJECT = re.compile(r"((?:(?!\. |;).)*?) (?:is|are|was|were|ha(?:s|ve)|will)\b")
_FILLERS = frozenset(
    "the this it use using of keyword argument arg parameter param option kwarg attribute".split()
)
_NAME = re.compile(r"[A-Za-z_][\w.:]*")


def of_definition(node: Function | ast.ClassDef | ast.Module, doc: str) -> str:
    """Return the deprecation note of a function, class or module, or "" if it has none."""
    decorators = list(filter(is_marker, getattr(node, "decorator_list", [])))
    name = getattr(node, "name", "")
    notes = [*_warnings(node.body, name), *map(of_call, decorators)]
    directives = [match for match in _DIRECTIVE.finditer(doc) if not match[1]]
    notes += [
        _directive_note(match)
        for match in directives
        if notes or _deprecates_whole_name(match[2], name)
    ]
    return _join_notes(notes)


def is_marker(node: ast.expr) -> bool:
    """Return whether a decorator or call deprecates a whole definition, not only a parameter."""
    name = callee(node).rpartition(".")[2]
    return bool(_MARKS.search(name)) and not _ABOUT_KEYWORDS.search(name)


def of_call(node: ast.expr, own_name: str = "") -> str:
    """Return a note in sentences for a call such as `deprecated("1.2", alternative="new")`."""
    if not isinstance(node, ast.Call):
        return "Deprecated."
    sentences = []
    arguments = [("", value) for value in node.args]
    arguments += [(argument.arg or "", argument.value) for argument in node.keywords]
    for keyword, value in arguments:
        text = " ".join(strings(value)) or dotted(value)
        is_successor = _NAMES_SUCCESSOR.search(keyword) or (
            own_name and not keyword and own_name not in text
        )
        if is_successor and text != own_name and not text[:1].isdigit() and text.count(" ") < 4:
            sentences.append(f"Use {text} instead." if text and "Warning" not in text else "")
        elif " " in text.strip():
            sentences.append(text)
    return _join_notes(sentences) or "Deprecated."


def of_keywords(function: Function, doc: str) -> dict[str, str]:
    """Return the note on each deprecated parameter of a function, by the parameter's name."""
    notes: dict[str, list[str]] = {}
    for name, note in (
        *_decorated_keywords(function),
        *_guarded_keywords(function.body, defaults_of(function)),
        *documented_keywords(doc).items(),
    ):
        notes.setdefault(name, []).append(note)
    return {name: _join_notes(texts) for name, texts in notes.items()}


def documented_keywords(doc: str) -> dict[str, str]:
    """Return the note on each parameter that a docstring marks as deprecated."""
    notes = {}
    for match in _DIRECTIVE.finditer(doc):
        above = _DOCUMENTED_PARAMETER.findall(doc, 0, match.start()) if match[1] else []
        if above and _deprecates_parameter(match[2], above[-1]):
            notes[above[-1]] = _join_notes([_directive_note(match)])
    return notes


def of_getattr(function: Function) -> Iterator[tuple[str, str, bool]]:
    """Yield each name in a module's `__getattr__`, its note, and whether it still works."""
    for branch in (node for node in ast.walk(function) if isinstance(node, ast.If)):
        texts = [text for statement in branch.body for text in strings(statement) if " " in text]
        is_served = not isinstance(branch.body[-1], ast.Raise)
        if texts and isinstance(branch.test, ast.Compare):
            for name in filter(_NAME.fullmatch, strings(branch.test)):
                note = re.sub(r"\{(?:name|attr)\w*\}", name, _join_notes(texts))
                yield name.replace(":", "."), note, is_served


def of_table(table: ast.Dict, is_consulted: bool) -> Iterator[tuple[str, str]]:
    """Yield each old name and its note, from a dict that maps them to advice or to new names.

    Unless a `__getattr__` consults it, its keys may be anything, such as options or encodings.
    Then only words of advice count.
    """
    for key, value in zip(table.keys, table.values, strict=True):
        texts = strings(value) or [dotted(value)]
        advice = [text for text in texts if " " in text and (is_consulted or _ADVISES.search(text))]
        new = [text.replace(":", ".") for text in texts if _NAME.fullmatch(text)]
        if is_consulted and new and not advice:  # Several are the parts of one name.
            advice = [f"Use {'.'.join(dict.fromkeys(new))} instead."]
        if key and (names := strings(key)):
            yield names[0].replace(":", "."), _join_notes(advice)


def may_be_reworded(note: str) -> bool:
    """Return whether a note has a sentence that we may have made from the library's code."""
    return bool(_REWORDED.search(note))


def _warnings(body: list[ast.stmt], own_name: str = "") -> Iterator[str]:
    """Yield the deprecation warnings that these statements give every time they run."""
    variables: dict[str, list[str]] = {}
    for statement in body:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                variables[name] = strings(value)
            case ast.Expr(ast.Call() as call) if _WARNS.search(callee(call)):
                names = [node.id for node in ast.walk(call) if isinstance(node, ast.Name)]
                text = " ".join(part for name in names for part in variables.get(name, []))
                subject = own_name if is_marker(call) else ""
                text = text or of_call(call, subject).removesuffix("Deprecated.")
                if _ANNOUNCES_REMOVAL.search(" ".join([callee(call), text, *names])):
                    yield text or "Deprecated."
            case ast.If() if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
                return


def _decorated_keywords(function: Function) -> Iterator[tuple[str, str]]:
    """Yield each parameter that a decorator deprecates or renames, with its note."""
    for call in (node for node in function.decorator_list if isinstance(node, ast.Call)):
        name = callee(call)
        if not (SIGN.search(name) and re.search("kw|param|_arg(?!ument)", name)):
            continue
        if "keyword" in name or "positional" in name:  # Only the way to pass it changes.
            continue
        values = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg)]
        texts = (text for value in values for text in strings(value))
        old, *new = list(filter(str.isidentifier, texts)) or [""]
        if old:
            yield old, f"Use {new[0]} instead." if new else "Deprecated."


def _guarded_keywords(body: list[ast.stmt], defaults: Defaults) -> Iterator[tuple[str, str]]:
    """Yield each parameter that gives a warning whenever it is passed, with the warning."""
    for statement in body:
        if isinstance(statement, ast.With | ast.Try):
            yield from _guarded_keywords(statement.body, defaults)
        elif isinstance(statement, ast.If):
            for outcome, branch in ((True, statement.body), (False, statement.orelse)):
                passed = sorted(passed_if(statement.test, defaults, outcome))
                for note in _warnings(branch) if passed else ():
                    first_sentence = re.split(r"\. [A-Z]", note)[0]
                    yield from ((name, note) for name in passed if name in first_sentence)
                if passed or not outcome:  # Under any other test, it is about one way of calling.
                    yield from _guarded_keywords(branch, defaults)


def _deprecates_whole_name(directive: str, name: str) -> bool:
    """Return whether a `deprecated` directive is about the name itself.

    Libraries also use the directive to deprecate one way of calling a name that stays.
    """
    subject = rf"(?:the )?(?:[\w.]*\.)?{name}(?:\(\))?(?: (?:function|method|class|module))?"
    opening = (
        r"$|(?:use|please use|will be|to be|replaced|renamed|deprecated|removed|in favou?r)\b"
        r"|this (?:function|method|class|module|property|attribute|alias)\b"
        rf"|{subject} (?:is|was|has been|will be)\b"
    )
    return bool(re.match(opening, _directive_words(directive), re.IGNORECASE))


def _deprecates_parameter(directive: str, parameter: str) -> bool:
    """Return whether a `deprecated` directive is about a parameter, not just some of its values."""
    words = _directive_words(directive)
    if _deprecates_whole_name(directive, parameter) or re.match(r"you should", words, re.I):
        return True
    if not (subject := _SUBJECT.match(words)):
        return False
    names, name = re.findall(r"[\w=]+", subject[1].lower()), parameter.lower()
    is_listed = not {(name, "and"), ("and", name)}.isdisjoint(pairwise(names))
    return is_listed or set(names) <= {name, *_FILLERS}


def _directive_words(directive: str) -> str:
    """Return a directive's text without its version and markup."""
    return " ".join(re.sub(r"^\s*v?\d[\w.]*|:\w+:|[`*~]", "", directive).split())


def _directive_note(match: re.Match[str]) -> str:
    return re.sub(r"^\s*(\d[\w.]*)\s*", r"Deprecated since \1. ", match[2]).strip() or "Deprecated."


def _join_notes(notes: list[str]) -> str:
    return one_line(" ".join(dict.fromkeys(notes)), MAX_NOTE_LENGTH)
