"""Removes the cross-references of documentation tools from a line of text."""

import re

from agentcli.base.regex import lazy_regex

_ROLE = lazy_regex(r"(?::[\w:+-]{1,30}:|\{[\w:+-]{1,30}\})`([^`]{1,300})`")
_AUTOREF = lazy_regex(r"\[([^\[\]\n]{1,200})\]\[[\w. -]{0,200}\]")
_IMAGE = lazy_regex(f"!{_AUTOREF.pattern}")
_JSDOC_LINK = lazy_regex(r"\{@(?:link\w*|code) ([^{}|\s]{1,300})[| ]*([^{}]{0,300})\}")
_PROSE_ROLES = lazy_regex(r"[:{](?:ref|doc|term|abbr|sub|guilabel)[:}]")
_SUPERSCRIPT = lazy_regex(r"<sup>([^<>]{1,40})</sup>|\{sup\}`([^`]{1,40})`")


def plain(text: str) -> str:
    """Return the text with no markup but single backticks around code."""
    text = _SUPERSCRIPT.sub(r"^\1\2", text)  # Without a sign, 2 to the 10th would read as 210.
    text = _ROLE.sub(lambda role: _role_text(role[0], role[1]), _IMAGE.sub("", text))
    text = _JSDOC_LINK.sub(lambda link: link[2] or f"`{link[1]}`", _AUTOREF.sub(_label, text))
    return re.sub(r"(?<!`)``(?!`)", "`", text)


def _shown(target: str) -> str:
    """Return what Sphinx shows for the text of a role."""
    if target.endswith(">") and (title := target.rpartition("<")[0].strip()):
        return title
    if target.startswith("~"):
        return target[1:].rpartition(".")[2]
    return re.sub(r"^(?:[!.]+|_[a-z]\w*\.(?=\w))", "", target)  # `_orm.` abbreviates a module.


def _role_text(role: str, target: str) -> str:
    label = _shown(target)
    return re.sub(r"(?<=\w)_", " ", label) if _PROSE_ROLES.match(role) else f"`{label}`"


def _label(reference: re.Match[str]) -> str:
    """`rows[0][1]` is no reference."""
    before = reference.string[reference.start() - 1 : reference.start()]
    return reference[0] if re.match(r"[\w\])]", before) else reference[1]
