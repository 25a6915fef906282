"""Finds secrets by their place: in a URL, a header, a key's armour or a setting.

Each pattern starts at a fixed word and has a bounded length, so a search takes linear time.
"""

import re
from collections.abc import Iterator

from agentcli.base.secret_keys import MAX_KEY_LENGTH, Span, entropy

_URL = re.compile(
    r"""://(?!git@)(?:[^\s/:"'`]{0,200}+:(?!\d+[/?#])"""
    r"""(?P<password>[^\s/"'`]{1,200}|[^\s"'`@:]{1,200})"""
    r"|(?P<token>(?=[\w-]{0,200}\d)[\w-]{20,200}+))@(?!sha256:)(?=[\w\[${%/])"
)
_ARMOUR = re.compile(r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----")
_BASE64 = re.compile(r"(?:^\+)?+([A-Za-z0-9+/]++=*)", re.MULTILINE)  # A diff adds the first +.
_LOGIN = re.compile(
    r"""(?<![a-z])(?i:authorization)["']?\]?[ \t]{0,9}[:=,][ \t]{0,9}["']?"""
    r"(?:(?i:bearer|basic|token) )?"
    r"(?P<header>[\w~.+/-]{8,8000}+=*+)(?![(\[])"
    r"""|curl [^\n]{0,300}?(?<= )(?:-u ?|--user[ =])["']?[^\s:"']{0,99}:(?P<curl>[^\s"']{1,200})"""
)
_MARKED = re.compile(
    r"\b(?P<prefixed>sk-[\w-]{20,400}+)|Bearer (?P<bearer>[\w~.+/-]{16,8000}+=*+)"
    r"|[Cc]ookie: [\w-]{1,99}=(?P<cookie>[^\s\"']{1,4000}+(?:(?<=;) [^\s\"']{1,4000}){0,50})"
    r"|<(?i:password|secret|token)>(?P<element>[^<\s]{1,200})<"
    r"|mysql(?:dump)? [^\n]{0,200}?(?<= )-p(?P<option>[^\s\"']{1,200})"
)
_SECRET_WORD = (
    r"pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd?)|secret|token"
    r"|(?:api|access|secret|private|signing|encryption|master)[_-]?key"
)
_SETTING = re.compile(
    rf"""(?P<name>(?i:{_SECRET_WORD}))["']?\]?(?::[ ]?str)?(?P<sign>[ \t]{{0,40}}(?:=>|:=|[=:])"""
    r"""[ \t]{0,40})(?:(?P<quote>["'])(?!["'])(?P<quoted>[^\n]{1,200}?)(?P=quote)"""
    r"""|(?P<bare>[^\s"'`]{1,200}+))"""
)
_TEMPLATE = re.compile(
    r"\$[A-Z_\d]+|\$[A-Za-z_]+|(?:%s\W?)+|\*+|x{3,}|.*(?:\.{3}|…)|%\w+%|\[.*\]"
    r"|.*(?:\$[({]|%\(|\{[\w.\[\]() ]*\}|\{\{|<.*>).*"
)
_STOCK_PASSWORD = re.compile(r"[a-z]{1,5}|(?i:(?:my|your)?[_-]?pass(?:word|wd)?)")
_CODE = re.compile(
    r"(?i:none|null|nil|true|false|yes|no|str|string)|\d{1,5}|[A-Z_]+|[A-Za-z_]\w*(?:\.\w+)+"
    r"|[=<>|~].*|![01],.*|.*[(\[{].*|.*[,;:)}\\]"
)
_LETTER, _DIGIT_OR_SIGN = re.compile(r"[A-Za-z]"), re.compile(r"\d|\w[!@#$%^&*]")
_LINE_OF_SETTINGS = re.compile(
    r"""[-+ \t]*+(?P<comment>[#;] *+)?(?:export +)?["']?(?P<name>[\w./@:-]{1,200}?)["']?"""
    r"""(?:[ \t]*+=(?!=|$)|=$|:(?= |$)|(?<=["']):)[ \t]*+(?P<value>.*)"""
)
_NO_VALUE = re.compile(r"[-+ \t]*+(?:[#;].*|\[[\w .\"'-]*\]|\W*)")
_SECRET_NAME = re.compile(r"(?i)pass|pwd?\b|secret|token|auth|cred|salt|private|\w[_-]?key|pin\b")
_PLAIN_VALUE = re.compile(r"(?i)true|false|\d{1,3}|[\W_]*")


def private_keys(text: str) -> Iterator[Span]:
    """Find the lines of a private key, also where it is cut off, quoted or part of a diff."""
    for header in _ARMOUR.finditer(text):
        limit = header.end() + 2 * MAX_KEY_LENGTH
        end = text.find("-----", header.end(), limit)
        runs = list(_BASE64.finditer(text, header.end(), limit if end < 0 else end))
        for before, run in zip([None, *runs], runs, strict=False):
            is_last = run is runs[-1] and end >= 0 and before and len(before[1]) >= 40
            if len(run[1]) >= 40 or is_last:
                yield run.span(1)


def url_logins(text: str) -> Iterator[Span]:
    """Find the password of each URL, or the token that stands in place of a user."""
    for found in _URL.finditer(text):
        if not _TEMPLATE.fullmatch(found[part := found.lastgroup or 0]):
            yield found.span(part)


def passwords(text: str) -> Iterator[Span]:
    """Find the passwords of URLs, headers and settings, but not the stock ones of examples."""
    for start, end in url_logins(text):
        if not _STOCK_PASSWORD.fullmatch(text[start:end]):
            yield start, end
    for found in _LOGIN.finditer(text):
        value = found[part := found.lastgroup or 0]
        is_header = part == "header"
        if _is_mixed(value) if is_header else not _STOCK_PASSWORD.fullmatch(value):
            yield from () if _TEMPLATE.fullmatch(value) else [found.span(part)]
    for found in _MARKED.finditer(text):
        if _is_random(value := found[part := found.lastgroup or 0]) and _is_mixed(value):
            yield found.span(part)
    for found in _SETTING.finditer(text):
        if _is_password(found):
            yield found.span("quoted" if found["quote"] else "bare")


def values_of_secret_file(text: str) -> Iterator[Span]:
    """Find all that a file such as `.env` holds, but for names, comments and plain settings."""
    for line in re.finditer(r"[^\r\n]+", text):
        setting = _LINE_OF_SETTINGS.fullmatch(text, *line.span())
        if not setting:
            if not (_NO_VALUE.fullmatch(line[0]) or "-----" in line[0]):
                yield line.start() + line[0].startswith(("+", "-")), line.end()
            continue
        whole = setting["value"].rstrip(", \t")
        value = whole.strip("\"'")
        is_named = _SECRET_NAME.search(setting["name"]) and not _PLAIN_VALUE.fullmatch(value)
        if is_named or any(map(_is_random, re.findall(r"[^\s/:.@?&=]{8,}", value))):
            start = setting.start("value") + whole.find(value)
            yield start, start + len(value)


def _is_password(setting: re.Match[str]) -> bool:
    """Tell a value from code, such as `password: str` or `token = read()`."""
    name, value = setting["name"], setting["quoted"] or setting["bare"]
    is_colour = re.fullmatch(r"#[0-9a-fA-F]{6}", value)  # of a lexer's token
    if _TEMPLATE.fullmatch(value) or _STOCK_PASSWORD.fullmatch(value) or is_colour or name == "PWD":
        return False
    is_password = name.lower().startswith(("pass", "pw")) and name.lower() != "pass"
    is_token = len(value) >= 20 and _is_mixed(value) and _is_random(value)
    if setting["quote"]:
        is_variable = name.isupper() and is_password and "pass" not in value.lower()
        is_text = " " in value or value.isupper() or not value.isascii()
        if name.isupper() and setting["sign"] == "=":  # a variable of the environment
            return not value.isupper()
        return (_is_mixed(value) and " " not in value) or (is_variable and not is_text)
    if name.isupper() and setting["sign"] == "=":
        return not _CODE.fullmatch(value) or (_is_random(value) and value[-1] not in "()[]{},")
    if name.isupper() and setting["sign"] == ": " and value.islower():  # the same in YAML
        return not _CODE.fullmatch(value)
    value = value.partition(";")[0]
    is_name = re.fullmatch(r"(?i)[a-z_]*(?:pass\w*|pwd?|bytes)\d{1,2}", value)
    is_likely = _is_mixed(value) if is_password else is_token and "_" not in value
    return is_likely and not (is_name or _CODE.fullmatch(value))


def _is_mixed(value: str) -> bool:
    return len(value) >= 7 and bool(_LETTER.search(value) and _DIGIT_OR_SIGN.search(value))


def _is_random(word: str) -> bool:
    """Tell `x7Kq92mZ` from `eu-west-1` by how often digits, small letters and capitals change."""
    changes = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])", word))
    return changes >= 3 and entropy(word) > 2.5
