"""Finds secrets by their place: in a URL, a header, a key's armour or a setting.

Each pattern starts at a fixed word and has a bounded length, so a search takes linear time.
"""

import re
from collections import Counter
from collections.abc import Iterator

from agentcli.base.regex import lazy_regex
from agentcli.base.secret_keys import MAX_KEY_LENGTH, Span, entropy

_URL = lazy_regex(
    r"""://(?!git@)(?:[^\s/:"'`]{0,200}+:(?!\d+[/?#])"""
    r"""(?P<password>[^\s/"'`]{1,200}|[^\s"'`@:]{1,200})"""
    r"|(?P<token>(?=[\w-]{0,200}\d)[\w-]{20,200}+))@(?!sha256:)(?=[\w\[${%/])"
)
_ARMOUR = lazy_regex(r"-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----")
_FOOTER = lazy_regex(r"-----END [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = lazy_regex(r"[-+]?[ \t]*+([A-Za-z0-9+/=]*+)\r?")
_BASE64 = re.compile(r"(?:^\+)?+([A-Za-z0-9+/]++=*)", re.MULTILINE)  # A diff adds the first +.
_LOGIN = lazy_regex(
    r"""(?<![a-z])(?i:authorization)["']?\]?[ \t]{0,9}[:=,][ \t]{0,9}["']?"""
    r"(?:[A-Za-z-]{3,12} )?"
    r"(?P<header>[\w~.+/-]{8,8000}+=*+)(?![(\[])"
    r"""|curl [^\n]{0,300}?(?<= )(?:-u ?|--user[ =])["']?[^\s:"']{0,99}:(?P<curl>[^\s"']{1,200})"""
)
_MARKED = lazy_regex(
    r"\b(?P<prefixed>sk-[\w-]{20,400}+)|Bearer (?P<bearer>[\w~.+/-]{16,8000}+=*+)"
    r"""|(?i:cookie)["']?: ["']?[\w-]{1,99}="""
    r"(?P<cookie>[^\s\"']{1,4000}+(?:(?<=;) [^\s\"']{1,4000}){0,50})"
    r"|<(?i:password|secret|token)>(?P<element>[^<\s]{1,200})<"
    r"|mysql(?:dump)? [^\n]{0,200}?(?<= )-p[\"']?(?P<option>[^\s\"']{1,200})"
    r"|[?&;](?i:(?:x-\w{1,9}-)?sig(?:nature)?)=(?P<signature>[\w%+/=-]{20,8000}+)"
    r"""|_KEY[ \t]{0,9}[=:][ \t]{0,9}(?:b?["'])?(?:base64:)?(?P<key>[\w+/=-]{32,8000}+)(?![(.])"""
    r"|:(?P<address>[^\s:@\"']{1,200}+)@(?:tcp|unix)\("
)
_SECRET_WORD = (
    r"pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd?)|(?-i:P(?:ass|ASS|wd))|secret|token"
    r"|(?:api|access|secret|private|signing|encryption|master)[_-]?key"
)
_VALUE = (
    r"""(?:[bru]{0,2}(?P<quote>\\?["'])(?!["'])(?P<quoted>[^\n]{1,200}?)(?P=quote)"""
    r"""|(?P<bare>[^\s"'`]{1,200}+))"""
)
_SETTING = lazy_regex(
    rf"""(?P<name>(?i:{_SECRET_WORD}))(?:\\?["'])?\]?(?::[\w\[\]|&. ]{{1,40}}?(?= =)|: ?str)?"""
    r"(?P<sign>[ \t]{0,40}(?:=>|:=|<-|[=:])[ \t]{0,40})"
    r"""(?:(?:Secret\w{0,9})?\(\s{0,40}(?=b?["'])|[|>]-?\r?\n[-+]? {1,40})?""" + _VALUE
)
# Each is what stands before a password, where no sign joins it to its name.
_LEADS = (
    rf"(?:--|ENV )[\w-]{{0,40}}?(?i:{_SECRET_WORD}) +",
    rf"""(?i:{_SECRET_WORD})["']?,?\s{{1,40}}[-+]?\s{{0,40}}["']?[Vv]alue["']? ?[=:] ?""",
    r"""(?:PASSWORD|PASS|SECRET|TOKEN|_KEY)["'], ?(?:default=)?(?=b?["'])""",  # a default
    r"(?i:password|identified by) (?=')|(?:requirepass|login \S{1,99} password) +",
    r"(?:sshpass|login)\b[^\n]{0,200}? -p ?|redis-cli\b[^\n]{0,200}? -a ",
    r"""(?i:set_?password)\((?=b?["'])""",
    r"""(?:(?i:auth) ?=? ?|login)\((?:"[^"\n]{0,99}"|'[^'\n]{0,99}'|\w{1,40}), ?(?=b?["'])""",
)
_ARGUMENT = lazy_regex(f"(?:{'|'.join(_LEADS)}){_VALUE}")
_WORD = lazy_regex(r"[\w-]+")
_SECRET_KIND = lazy_regex(r"(?m)^[-+ ]?kind: Secret\r?$")
_SECRET_DATA = lazy_regex(r"(?m)^[-+ ]?(?:data|stringData):\r?(?P<entries>(?:\n[-+ ]?  .*+)++)")
_DATA_ENTRY = lazy_regex(r"""(?m)^[-+ ] ++[\w.-]++: ++["']?+([^|>\s][^"'\r\n]*+)""")
_TEMPLATE = lazy_regex(
    r"\$[A-Z_\d]+|\$[A-Za-z_]+|(?:%s\W?)+|\*+|x{3,}|.*(?:\.{3}|…)|%\w+%|\[.*\]"
    r"|.*\](?:[+*]|\\w\*)"  # a lexer's pattern
    r"|.*(?:\$[({]|%\(|\{[\w.\[\]() ]*\}|\{\{|<.*>).*"
)
_STOCK_PASSWORD = lazy_regex(r"[a-z]{1,5}|(?i:(?:my|your)?[_-]?pass(?:word|wd)?)")
_CODE = lazy_regex(
    r"(?i:none|null|nil|true|false|yes|no|str|string)|\d{1,5}|[A-Z_]+|[A-Za-z_]\w*(?:\.\w+)+"
    r"|[=<>|~].*|![01],.*|.*[(\[{].*|.*[,;:)}\\]"
)
_PHRASE = lazy_regex(
    r"[a-z\d]+(?: [a-z\d]+){2,}|(?=.*\d)\w+(?: \w+){1,2}[!?#]*"
)  # A label is a sentence.
_LETTER, _DIGIT_OR_SIGN = lazy_regex(r"[A-Za-z]"), lazy_regex(r"\d|\w[!@#$%^&*]")
_LINE_OF_SETTINGS = lazy_regex(
    r"""[-+ \t]*+(?P<comment>[#;] *+)?(?:export +)?["']?(?P<name>[\w./@:-]{1,200}?)["']?"""
    r"""(?:[ \t]*+=(?!=|$)|=$|:(?= |$)|(?<=["']):)[ \t]*+(?P<value>.*)"""
)
_NO_VALUE = lazy_regex(r"[-+ \t]*+(?:[#;].*|\[[\w .\"'-]*\]|\W*)")
_SECRET_NAME = lazy_regex(r"(?i)pass|pwd?\b|secret|token|auth|cred|salt|private|\w[_-]?key|pin\b")
_PLAIN_VALUE = lazy_regex(r"(?i)true|false|\d{1,3}|[\W_]*")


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
    for footer in _FOOTER.finditer(text):  # Its start may be cut off, as by `tail`.
        end = footer.start()
        for line in reversed(text[max(end - MAX_KEY_LENGTH, 0) : end].split("\n")):
            if not (found := _KEY_LINE.fullmatch(line)):
                break
            if found[1]:
                yield end - len(line) + found.start(1), end - len(line) + found.end(1)
            end -= len(line) + 1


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
    for found in _ARGUMENT.finditer(text):
        value = found[part := "quoted" if found["quote"] else "bare"]
        is_code = value.isupper() or (part == "bare" and _CODE.fullmatch(value))
        if _is_mixed(value) and not (is_code or " " in value or _TEMPLATE.fullmatch(value)):
            yield found.span(part)
    yield from _cluster_secrets(text)
    settings = list(_SETTING.finditer(text))
    words = _lone_words(settings, text)
    for found in settings:
        if found in words or _is_password(found):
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


def _cluster_secrets(text: str) -> Iterator[Span]:
    """Find the values of a Kubernetes Secret, whose names may be any."""
    start = 0
    for document in text.split("\n---"):
        if _SECRET_KIND.search(document):
            for data in _SECRET_DATA.finditer(text, start, start + len(document)):
                entries = _DATA_ENTRY.finditer(text, *data.span("entries"))
                yield from (it.span(1) for it in entries if not _TEMPLATE.fullmatch(it[1]))
        start += len(document) + len("\n---")


def _lone_words(settings: list[re.Match[str]], text: str) -> set[re.Match[str]]:
    """Find a password of letters alone, as in YAML. A variable would be used somewhere else too."""
    likely = {
        found
        for found in settings
        if found["name"].lower() in ("password", "passwd") and found["sign"] in ("=", ": ")
        if re.fullmatch(r"[A-Za-z-]{8,}", value := found["bare"] or "")
        if not re.search(r"(?i)pass|secret|str(?:ing)?$", value)
        if text[found.end() : found.end() + 1] in "\r\n"
    }
    uses = Counter(_WORD.findall(text) if likely else ())
    uses.subtract(found["bare"] for found in likely)
    return {found for found in likely if uses[found["bare"]] <= 0}


def _is_password(setting: re.Match[str]) -> bool:
    """Tell a value from code, such as `password: str` or `token = read()`."""
    name, value = setting["name"], setting["quoted"] or setting["bare"]
    is_colour = re.fullmatch(r"#[0-9a-fA-F]{6}", value)  # of a lexer's token
    if _TEMPLATE.fullmatch(value) or _STOCK_PASSWORD.fullmatch(value) or is_colour or name == "PWD":
        return False
    is_password = name.lower().startswith(("pass", "pw")) and name.lower() != "pass"
    is_token = len(value) >= 20 and _is_mixed(value) and _is_random(value)
    if setting["quote"]:
        is_variable = is_password and "pass" not in value.lower()
        is_variable &= name.isupper() or bool(re.fullmatch(r"[A-Za-z\d-]{8,}", value))
        is_text = " " in value or value.isupper() or not value.isascii()
        if name.isupper() and setting["sign"] == "=":  # a variable of the environment
            return not value.isupper()
        if is_password and "pass" not in value.lower() and _PHRASE.fullmatch(value):
            return True
        return (_is_mixed(value) and " " not in value) or (is_variable and not is_text)
    if name.isupper() and setting["sign"] == "=":
        is_likely = _is_random(value) or ("." in value and value[0].isupper() and _is_mixed(value))
        return not _CODE.fullmatch(value) or (is_likely and value[-1] not in "()[]{},")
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
