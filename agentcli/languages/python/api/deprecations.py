"""Reads a library's deprecation notes from its decorators, warnings and docstrings."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from agentcli.base.regex import lazy_regex
from agentcli.base.text import one_line
from agentcli.languages.python.api.conditions import Defaults, defaults_of, passed_if
from agentcli.languages.python.bindings import parameters_of
from agentcli.languages.python.syntax import Function, callee, dotted, nodes_in, strings

MAX_NOTE_LENGTH = 600
# Each is a whole word of a name or a sentence: `TRANSFORMERS` and `featurenames` have none.
SIGN = lazy_regex(
    r"(?i:deprecat)|FutureWarning|(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:renam|(?:re)?moved|legacy|expired|former|obsolete)"
)
_ADVISES = lazy_regex(
    r"\b(?:deprecat|(?:re)?moved?\b|renamed|replaced|instead|no longer|still available|use\b)", re.I
)
_REWORDED = lazy_regex(r"(?:^|\. )(?:Use (?:\S+ ){1,4}instead\.|Deprecated(?:\.| since))")
_ANNOUNCES_REMOVAL = lazy_regex(r"deprecat|(?:will be|been|was|is) (?:removed|renamed|moved)", re.I)
_WARNS = lazy_regex(r"(?:^|\.)_*(?!maybe|check)(?:warn|deprecat|[a-z]\w*_warning$)\w*$")
_MARKS = lazy_regex(r"(\w*?)deprecat(ed?|ion)(\w*)", re.I)
# What follows the verb says what is deprecated: `deprecate_dims` is not about the function.
_WHOLE_DEFINITION = lazy_regex(
    r"(?:_|\d|alias|api|attr(?:ibute)?|call(?:able)?|class|cls|decorator|func(?:tion)?|fn|method"
    r"|module|name|note|notice|privatize|property|warn(?:ing)?|with|replacement|wrapper)*",
    re.I,
)
_ABOUT_KEYWORDS = lazy_regex(r"kw|arg|param|keyword|positional|option|instance|named", re.I)
_ONLY_HANDLES = lazy_regex(r"ignore|suppress|silence|filter|check|maybe|^_*(?:is|get|no)_", re.I)
_NAMES_SUCCESSOR = lazy_regex(r"(?:^|_)(?:alternat|replace|successor|(?:new|instead|use)(?:_|$))")
_NAMES = lazy_regex(r"[A-Za-z_][\w.]*(?:\(\))?(?: (?:or|and) [\w.]+(?:\(\))?)?")
_DIRECTIVE = lazy_regex(
    r"^( *)(?:\.\. deprecated ?::|!!! \w+ \"Deprecated\"|Deprecated[:.])(.*(?:\n+\1 +\S.*)*)", re.M
)
_DOCUMENTED_PARAMETER = lazy_regex(r"^(?::param )?(\w+) ?:", re.M)
_SUBJECT = lazy_regex(r"((?:(?!\. |;).)*?) (?:is|are|was|were|ha(?:s|ve)|will)\b")
_FILLERS = frozenset(
    "the this it use using of keyword argument arg parameter param option kwarg attribute".split()
)
_NAME = lazy_regex(r"[A-Za-z_][\w.:]*")


def of_definition(node: Function | ast.ClassDef | ast.Module, doc: str) -> str:
    """Return the deprecation note of a function, class or module, or "" if it has none."""
    decorators = list(filter(is_marker, getattr(node, "decorator_list", [])))
    name = getattr(node, "name", "")
    is_warner = isinstance(node, Function) and re.search(r"(?:^|_)(?:warn|deprecat)", name)
    notes = [*_warnings([] if is_warner else node.body, name), *map(of_call, decorators)]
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
    if not (found := _MARKS.fullmatch(name)) or _ABOUT_KEYWORDS.search(name):
        return False
    before, ending, after = found.groups()
    is_whole = ending == "ed" or _WHOLE_DEFINITION.fullmatch(after)
    return bool(is_whole) and not _ONLY_HANDLES.search(before)


def of_call(node: ast.expr, own_name: str = "", is_assigned: bool = False) -> str:
    """Return a note in sentences for a call such as `deprecated("1.2", alternative="new")`.

    An argument names the successor if its keyword says so, if it comes after the old name, or if
    it is the function that an assigned name wraps.
    """
    if not isinstance(node, ast.Call):
        return "Deprecated."
    sentences, follows_own = [], False
    arguments = [("", value) for value in node.args]
    arguments += [(argument.arg or "", argument.value) for argument in node.keywords]
    for index, (keyword, value) in enumerate(arguments):
        is_text = isinstance(value, ast.Constant | ast.JoinedStr)
        text = " ".join(strings(value)) or dotted(value)
        is_own = bool(own_name) and text.removesuffix("()").rpartition(".")[2] == own_name
        if keyword:
            is_successor = bool(_NAMES_SUCCESSOR.search(keyword)) and text.count(" ") < 4
        elif is_text:
            is_successor = follows_own and bool(_NAMES.fullmatch(text))
        else:
            is_successor = is_assigned and (follows_own or not index) and _is_public_name(value)
        is_sentence = " " in text and _ADVISES.search(text)
        if is_successor and text and not (text[0].isdigit() or text == own_name or is_sentence):
            sentences.append(f"Use {text} instead.")
        elif " " in text.strip():
            sentences.append(text)
        follows_own |= is_own and not keyword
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
    for branch in (node for node in nodes_in(function) if isinstance(node, ast.If)):
        texts = [text for statement in branch.body for text in strings(statement) if " " in text]
        is_served = not isinstance(branch.body[-1], ast.Raise)
        operators = branch.test.ops if isinstance(branch.test, ast.Compare) else []
        if texts and operators and isinstance(operators[0], ast.Eq | ast.In):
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
        if is_consulted and 0 < len(new) <= 2 and not advice:  # A pair is a module and its name.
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
                names = [node.id for node in nodes_in(call) if isinstance(node, ast.Name)]
                text = " ".join(part for name in names for part in variables.get(name, []))
                text = text if " " in text else ""
                subject = own_name if is_marker(call) else ""
                text = text or of_call(call, subject).removesuffix("Deprecated.")
                is_announced = _ANNOUNCES_REMOVAL.search(" ".join([callee(call), text, *names]))
                if is_announced and _is_about_caller(call, text, own_name):
                    yield text or "Deprecated."
            case ast.If() if any(isinstance(node, ast.Return) for node in nodes_in(statement)):
                return


def _is_about_caller(call: ast.Call, text: str, own_name: str) -> bool:
    """Return whether a warning's call deprecates the code that makes it.

    Without a sentence, it may be about a file format, or only test the values that it is given.
    """
    if _ANNOUNCES_REMOVAL.search(text) or text.count(" ") > 3 or not _MARKS.search(callee(call)):
        return True
    subjects = [it for value in call.args[:1] for it in strings(value) if not it[:1].isdigit()]
    is_named = own_name.startswith("__") or all(own_name in subject for subject in subjects)
    found = _MARKS.fullmatch(callee(call).rpartition(".")[2])
    return is_named and bool(found and _WHOLE_DEFINITION.fullmatch(found[3]))


def _is_public_name(node: ast.expr) -> bool:
    leaf = dotted(node).rpartition(".")[2]
    return bool(leaf) and not (leaf.startswith("_") or leaf.isupper() or "Warning" in leaf)


def _decorated_keywords(function: Function) -> Iterator[tuple[str, str]]:
    """Yield each parameter that a decorator deprecates or renames, with its note."""
    for call in (node for node in function.decorator_list if isinstance(node, ast.Call)):
        name = callee(call)
        if not (SIGN.search(name) and re.search("kw|param|_arg(?!ument)", name)):
            continue
        if "keyword" in name or "positional" in name:  # Only the way to pass it changes.
            continue
        keywords = sorted(call.keywords, key=lambda each: "new" in (each.arg or ""))
        values = [*call.args, *(keyword.value for keyword in keywords if keyword.arg)]
        found = [text for value in values for text in strings(value) if text.isidentifier()]
        own = {parameter.arg for parameter in parameters_of(function.args)}
        is_list = name.endswith("s") and "renam" not in name and own.issuperset(found[:1])
        if is_list:
            yield from ((old, "Deprecated.") for old in found if old in own)
        elif found:
            has_successor = found[1:] and (found[1] in own or "renam" in name)
            yield found[0], f"Use {found[1]} instead." if has_successor else "Deprecated."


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
