"""Rewrites the parts of a script that tree-sitter's Bash grammar misreads, or is slow on.

The grammar ends a here-document at any line that begins with its word, and cannot read two on one
line, or a `;` after one. So each is moved to where it is opened, as `< <(cat <<END ... END)`.
"""

import re
from dataclasses import dataclass, field

from agentcli.frontends.hooks.shell.limits import MAX_DEPTH, MAX_PIPES, MAX_STRAY_BRACKETS

_END = "END_OF_THIS_HERE_DOCUMENT"
_IN_STRING = re.compile(r'\\.|\$\(\(?|"', re.DOTALL)
_IN_CODE = re.compile(
    r"""\\.|\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|(?<![^\s;&|(])\#[^\n]*|<<<|\|\||>\||\|&?|\(\(|["()\n]"""
    r"""|<<(?P<dash>-?)[ \t]*+(?P<word>(?:[^\s;&|<>()'"]|'[^'\n]{0,99}'|"[^"\n]{0,99}")++)""",
    re.DOTALL,
)


def prepared(script: str) -> tuple[str, bool]:
    """Return the script for the grammar, and whether all of it is within the limits."""
    scanner = _Scanner(script)
    is_whole = scanner.scan()
    return "".join(scanner.parts), is_whole


@dataclass
class _Scanner:
    script: str
    parts: list[str] = field(default_factory=list)
    _position: int = 0
    _open: list[str] = field(default_factory=list)  # the quotes and brackets around the position
    _waiting: list[tuple[int, re.Match[str]]] = field(default_factory=list)  # for their text
    _pipes: int = 0
    _strays: int = 0

    def scan(self) -> bool:
        while len(self._open) <= 2 * MAX_DEPTH and self._strays <= MAX_STRAY_BRACKETS:
            pattern = _IN_STRING if self._open[-1:] == ['"'] else _IN_CODE
            if not (token := pattern.search(self.script, self._position)):
                self.parts.append(self.script[self._position :])
                return True
            self.parts += [self.script[self._position : token.start()], token[0]]
            self._position = token.end()
            self._take(token)
        return False

    def _take(self, token: re.Match[str]) -> None:
        text, inside = token[0], "".join(self._open[-1:])
        if text == ")" or text == inside == '"':
            self._strays += not self._open
            del self._open[-1:]
        elif text in ('"', "(", "$(", "((", "$(("):
            self._open += ["(", "(("] if text.endswith("((") else [text[-1]]
        elif text in ("|", "|&"):
            self._pipes += 1
            self.parts[-1] = text if self._pipes <= MAX_PIPES else ";"
        elif text == "\n":
            for index, opening in self._waiting:
                self.parts[index] = self._here_document(opening)
            self._waiting.clear()
        elif token.lastgroup and "((" not in self._open:  # There, << is arithmetic.
            self._waiting.append((len(self.parts) - 1, token))
        elif text[0] == "\\" and text[1].isalpha() and inside != '"':
            self.parts[-1] = text[1]  # At the start of a line, it would join the line before.

    def _here_document(self, opening: re.Match[str]) -> str:
        word, lines = re.sub(r"""['"\\]""", "", opening["word"]), []
        while self._position < len(self.script):
            end = self.script.find("\n", self._position) + 1 or len(self.script)
            line = self.script[self._position : end].lstrip("\t" if opening["dash"] else "")
            if self._open and line.startswith(f"{word})"):  # Bash also ends it there.
                self._position = end - len(line) + len(word)
                break
            self._position = end
            if line.removesuffix("\n") == word:
                break
            lines.append(line)
        start = _END if word == opening["word"] else f"'{_END}'"
        return f"< <(cat <<{start}\n{''.join(lines)}{_END}\n)"
