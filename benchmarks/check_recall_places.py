"""Draws places where a project uses a library's name. ty's language server is the judge of that."""

import ast
import json
import random
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from benchmarks.check_setup import TY, plain_variables

IMPORT, ATTRIBUTE, MEMBER = "imported name", "attribute of a module or class", "member of a value"
KEYWORD = "keyword"
STANDARD, THIRD_PARTY, OWN = "standard library", "third party", "own"


class Place(NamedTuple):
    project: str
    path: str
    line: int
    offset: int  # in bytes
    name: str
    kind: str
    origin: str = ""


class Candidate(NamedTuple):
    """A name that may be a library's. `owner` is the position of the name before it, if any."""

    place: Place
    owner: tuple[int, int] | None = None


class Definition(NamedTuple):
    origin: str
    kind: str  # module, class or other


class LanguageServer:
    """Asks ty where a project's names are defined."""

    def __init__(self, root):
        self._root, self._opened, self._last_id = root, set(), 0
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [TY, "server"],
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            cwd=root,
            env=plain_variables(),
        )
        # Diagnostics are offered on request, so that the server does not work them out unasked.
        capabilities = {
            "general": {"positionEncodings": ["utf-8"]},
            "textDocument": {"diagnostic": {}},
        }
        folders = [{"uri": root.as_uri(), "name": root.name}]
        self._request("initialize", {"capabilities": capabilities, "workspaceFolders": folders})
        self._send(method="initialized", params={})

    def close(self):
        self._process.kill()
        self._process.communicate()

    def definitions(self, path, line, offset):
        file = self._root / path
        document = {"uri": file.as_uri()}
        if path not in self._opened:
            self._opened.add(path)
            content = {"languageId": "python", "version": 1, "text": file.read_bytes().decode()}
            self._send(method="textDocument/didOpen", params={"textDocument": document | content})
        position = {"line": line - 1, "character": offset}
        question = {"textDocument": document, "position": position}
        return list(map(self._definition, self._request("textDocument/definition", question) or []))

    def _definition(self, location):
        file = Path(url2pathname(urlsplit(location["uri"]).path))
        if "site-packages" in file.parts or "stubs" in file.parts:
            origin = THIRD_PARTY
        else:
            origin = OWN if file.is_relative_to(self._root) else STANDARD
        start, end = location["range"]["start"], location["range"]["end"]
        if start == end or start["line"] != end["line"]:
            return Definition(origin, "module")
        text = lines_of(file)[start["line"]].strip()
        if re.match(rb"def __getattr(ibute)?__", text):  # The program chose this name itself.
            return Definition(OWN, "other")
        return Definition(origin, "class" if text.startswith(b"class ") else "other")

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _request(self, method, parameters):
        self._last_id += 1
        self._send(id=self._last_id, method=method, params=parameters)
        while True:
            headers = b"".join(iter(self._read_header, b"\r\n"))
            size = int(re.search(rb"Content-Length: (\d+)", headers)[1])
            reply = json.loads(self._process.stdout.read(size))
            if reply.get("id") == self._last_id and "method" not in reply:
                if "error" in reply:
                    raise RuntimeError(f"ty refused {method}: {reply['error']}")
                return reply["result"]

    def _read_header(self):
        if line := self._process.stdout.readline():
            return line
        raise RuntimeError("ty's language server has stopped.")


@cache
def lines_of(file):
    return file.read_bytes().splitlines()


def last_name(node):
    """Return the position of the last name of a dotted name, or `None` for another expression."""
    if isinstance(node, ast.Attribute):
        return node.end_lineno, node.end_col_offset - len(node.attr.encode())
    return (node.lineno, node.col_offset) if isinstance(node, ast.Name) else None


def names_in(node, lines):
    """Yield a node's names, each with its kind, its position and the position of its owner."""
    match node:
        case ast.Attribute(value, name, ast.Load()):
            yield name, MEMBER, last_name(node), last_name(value)
        case ast.keyword(str(name)):
            yield name, KEYWORD, (node.lineno, node.col_offset), None
        case ast.Import(aliases):
            for alias in aliases:
                yield from module_names(alias.name, alias.lineno, alias.col_offset)
        case ast.ImportFrom(str(module), aliases, 0):
            start = lines[node.lineno - 1].find(module.encode(), node.col_offset + len("from"))
            parts = list(module_names(module, node.lineno, start))
            yield from parts
            for alias in aliases:
                if alias.name != "*":
                    yield alias.name, IMPORT, (alias.lineno, alias.col_offset), parts[-1][2]


def module_names(module, line, offset):
    for part in re.finditer(r"\w+", module):
        yield part[0], IMPORT, (line, offset + part.start()), None


def candidates(project):
    for path in project.files():
        lines = lines_of(project.root / path)
        try:
            tree = ast.parse(b"\n".join(lines))
        except SyntaxError as error:
            print(f"  No places are drawn from {project.name}/{path}: {error}")
            continue
        for node in ast.walk(tree):
            for name, kind, (line, offset), owner in names_in(node, lines):
                # Before Python 3.12, positions inside an f-string may be wrong.
                if lines[line - 1].startswith(name.encode(), offset):
                    yield Candidate(Place(project.name, path, line, offset, name, kind), owner)


def judged(candidate, server):
    """Return the place with its kind and origin, or `None` if the name is not a library's."""
    place = candidate.place
    origins = {found.origin for found in server.definitions(place.path, place.line, place.offset)}
    if not origins or OWN in origins:
        return None
    owners = server.definitions(place.path, *candidate.owner) if candidate.owner else []
    if Definition(OWN, "module") in owners:  # The project's own module passes the name on.
        return None
    is_static = owners and all(owner.origin != OWN and owner.kind != "other" for owner in owners)
    kind = ATTRIBUTE if is_static and place.kind == MEMBER else place.kind
    return place._replace(kind=kind, origin=THIRD_PARTY if THIRD_PARTY in origins else STANDARD)


def draw(projects, count, keyword_count, seed):
    """Return `count` names and `keyword_count` keywords, drawn uniformly from all the projects.

    Every name is shuffled, and the first that the judge calls a library's are kept.
    """
    pool = [candidate for project in projects for candidate in candidates(project)]
    random.Random(seed).shuffle(pool)
    servers = {project.name: LanguageServer(project.root) for project in projects}
    names, keywords = [], []
    try:
        for candidate in pool:
            is_keyword = candidate.place.kind == KEYWORD
            drawn, wanted = (keywords, keyword_count) if is_keyword else (names, count)
            server = servers[candidate.place.project]
            if len(drawn) < wanted and (place := judged(candidate, server)):
                drawn.append(place)
    finally:
        for server in servers.values():
            server.close()
    return names + keywords
