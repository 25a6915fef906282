"""The inputs that `benchmarks.limits` tries: at a limit, past it, or of an awkward shape."""

import json
import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

from tests.support.files import write
from tests.support.ollama import call

MB = 1024 * 1024
FILE, CODE = 10 * MB, 2 * MB
DEEP = LINES = 100_000


@dataclass
class Case:
    name: str
    arguments: list[str]
    code: int
    says: str = ""
    files: dict = field(default_factory=dict)  # each name, and a function that makes or fills it
    replies: tuple = ()
    settings: str = ""
    stdin: str = "stdin"


def filled(unit, size, before="", after=""):
    """A `#N` in the unit counts up."""

    def make(_):
        room = size - len(before + after)
        if "#N" not in unit:
            return before + unit * (room // len(unit)) + after
        numbered = (
            unit.replace("#N", f"{index:06}")
            for index in range(room // (len(unit) + 4 * unit.count("#N")))
        )
        return before + "".join(numbered) + after

    return make


def text(content):
    return lambda _: content


def many(count, suffix, content="x = 1\n"):
    return lambda folder: write(folder, {f"{index}{suffix}": content for index in range(count)})


def chain(depth):
    files = {f"{index}.txt": f"-r {index + 1}.txt" for index in range(depth)}
    files[f"{depth}.txt"] = "os"
    return lambda folder: write(folder, files)


def tables(count):
    def make(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(
                "BEGIN;" + "".join(f"CREATE TABLE t{index} (a);" for index in range(count))
            )
            db.commit()

    return make


def notebook(source, cells=1, output=0):
    cell = {"cell_type": "code", "source": source, "outputs": ["x" * output]}
    return lambda _: json.dumps({"cells": [cell] * cells})


def on_file(command, file):
    def case(name, make, code=0, says="", file=file):
        arguments = [*command.split(), file]
        return Case(
            f"{arguments[0]} {file}: {name}", arguments, code, says, {file.split("/")[0]: make}
        )

    return case


def tool(name, tool, says, flags="", file=None, settings="", **arguments):
    words = ["ask", "--json", "--yes", *flags.split(), "Go on."]
    files, replies = {"a": file} if file else {}, (call(tool, **arguments),)
    return Case(f"{tool}: {name}", words, 0, says, files, replies, settings)


def question(name, make, code, says):
    return Case(f"question: {name}", ["ask", "-"], code, says, {"stdin": make})


def query(name, sql, says, count=1):
    return tool(name, "query_database", says, "--db a", tables(count), sql=sql)


def run(name, command, says, settings="", file=None):
    return tool(name, "run_command", says, "--run", file, settings, command=command)


def edit(name, file, old="MARK", says='"written": true'):
    return tool(name, "edit_file", says, "--edit", file, path="a", old=old, new="NEW")


attach = on_file("ask Summarise -f", "a.log")
settings = on_file("config show --config", "a.toml")
manifest = on_file("check-pkg --offline -r", "a.txt")
check = on_file("check", "a.py")
index = on_file("index", "a.md")
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
FUNCTION = f"def f#N(path):\n    '{'Words. ' * 20}'\n    return json.loads(path.read_text())\n"

CASES = [
    attach("10 MB", filled("line #N of a log\n", FILE), 0, "Done."),
    attach("one 10 MB word", filled("a", FILE), 0, "Done."),
    attach("10 MB of line ends", filled("\n", FILE, "a", "a"), 0, "Done."),
    attach("past 10 MB", filled("a", FILE + 1), 2, "larger than 10 MB"),
    attach("/dev/zero", lambda path: path.symlink_to("/dev/zero"), 2, "larger than 10 MB"),
    attach("a pipe with no writer", os.mkfifo, 2, "nothing writes"),
    Case("stdin: endless", ["ask", "Why?"], 2, "larger than 10 MB", stdin="/dev/zero"),
    question("10 MB", filled("why is a#N.py so ", FILE), 2, "question"),
    question("one 10 MB word", filled("a", FILE), 2, "question"),
    Case(
        "question: 11 files",
        ["ask", *(f"d/{index}.py" for index in range(11))],
        0,
        "first 10",
        {"d": many(11, ".py")},
    ),
    settings("1 MB", filled("[providers.p#N]\nmodel = 'a'\n", MB)),
    settings("nested", text("a = " + "[" * DEEP), 2, "nested too deeply"),
    settings("a dotted key", text("a." * DEEP + "a = 1"), 2, "nested too deeply"),
    settings("a long key", filled("ab", MB, after="=1"), 2, "unknown setting"),
    settings("a long number", text("format = " + "1" * DEEP), 2, "not valid TOML"),
    manifest("5,000", text("".join(f"p{index}\n" for index in range(5000))), 3, "5,000 packages"),
    manifest("5,001", text("".join(f"p{index}\n" for index in range(5001))), 2, "more than 5,000"),
    manifest("10 MB", filled("p#N==1\n", FILE), 2, "more than 20,000"),
    manifest("10 MB of hashes", filled("  --hash=sha256:#N \\\n", FILE, "os \\\n"), 0, "os"),
    manifest("one 10 MB line", filled("a", FILE), 2, "1,000 characters"),
    manifest("10 MB of spaces", filled(" ", FILE, "a", "b"), 2, "1,000 characters"),
    manifest("20 deep", chain(20), 0, "os", "d/0.txt"),
    manifest("21 deep", chain(21), 2, "20 -r lines", "d/0.txt"),
    manifest("nested", text("[" * DEEP), 2, "nested too deeply", "package.json"),
    manifest(
        "deep pattern", text(json.dumps({"workspaces": ["**/" * 5000]})), 0, "", "package.json"
    ),
    manifest("1 MB", filled("p#N = '1'\n", MB, "[dependencies]\n"), 2, "20,000", "Cargo.toml"),
    check("2 MB", filled(FUNCTION, CODE, "import json\n"), 0, "checked"),
    check("past 2 MB", filled("#", CODE + 1), 3, "2 MB"),
    check("one long line", filled("len('é'),", CODE // 16, "x = [", "]")),
    check(
        "5,000 undefined names", text("".join(f"f{index}()\n" for index in range(5000))), 1, "f0"
    ),
    check(
        "5,000 classes",
        text("".join(f"class C{index}: ...\nC{index}().a\n" for index in range(5000))),
        0,
        "5,000 unchecked",
    ),
    check(
        "501 packages",
        text("".join(f"import p{index}\n" for index in range(501))),
        1,
        "1 unchecked",
    ),
    check("blank lines", filled("\n", LINES, after="x = 1"), file="script"),
    check("brackets", text("(" * DEEP), 1, "not valid Python"),
    check("a sum of 900", text("x = 1" + " + 1" * 900), 3, "nested too deeply"),
    check("a sum of 100,000", text("x = 1" + " + 1" * DEEP), 1, "nested too deeply"),
    check("2,000 dots", text("import os\nos" + ".a" * 2000), 3, "nested too deeply"),
    check("deep guard", text("if 1" + " + 1" * 900 + ":\n import nosuch"), 3, "nested too deeply"),
    Case(
        "check: wildcards",
        ["check", "."],
        0,
        "checked",
        {".gitignore": text("*a" * 15 + "b"), "a" * 60 + ".py": text("x = 1")},
    ),
    check("10,000 files", many(10_000, ".py"), file="d"),
    check("10,001 files", many(10_001, ".py"), 2, "10,000 files", "d"),
    check("2 MB", filled("Text. " * 30 + "\n```python\nx#N = len('a')\n```\n", CODE), file="a.md"),
    check("100,000 items", text("- a\n" * LINES), file="a.md"),
    check("100,001 items", text("- a\n" * (LINES + 1)), 3, "100,000 lines", "a.md"),
    check("quotes", filled(">", CODE), file="a.md"),
    check("blank lines", filled("\n", LINES, "```\n", "a b\n```"), file="a.md"),
    check("continued lines", filled("a" * 20 + " \\\n", CODE, "```sh\n", "\n```"), file="a.md"),
    check(
        "one install line", filled("a", CODE, "```sh\npip install ", "\n```"), 3, "too long", "a.md"
    ),
    check("9 MB of output", notebook("x = 1", output=9 * MB), file="a.ipynb"),
    check("20,000 cells", notebook("x = 1", 20_000), file="a.ipynb"),
    check("nested", text("[" * DEEP), 2, "not a valid notebook", "a.ipynb"),
    index("10 MB", filled("# Part #N\n\n" + "Some words. " * 20 + "\n\n", FILE)),
    index("10 MB of items", filled("- a\n", FILE)),
    index("one 10 MB word", filled("a", FILE)),
    index("quotes", filled(">", FILE)),
    index("past 10 MB", filled("a", FILE + 1), 2, "larger than 10 MB"),
    index(
        "10 MB",
        filled("Part #N\n===========\n\n" + "Some words. " * 20 + "\n\n", FILE),
        file="a.rst",
    ),
    index("one 10 MB rule", filled("=", FILE, "a\n"), file="a.rst"),
    index("nested", filled("<div>", MB, "a"), file="a.html"),
    index("open tags", filled("<a ", MB, "<p>a</p>"), file="a.html"),
    index("open comments", filled("<!--", FILE, "<p>a</p>"), file="a.html"),
    index("a bad section", text("<p>a</p><![x y]>"), file="a.html"),
    index(
        "past 200 MB",
        lambda path: path.touch() or os.truncate(path, 201 * MB),
        2,
        "200 MB",
        "a.pdf",
    ),
    Case("docs: 1,000 characters", ["docs", "--package", "json", "load " * 199 + "json"], 0),
    Case("docs: 1,001 characters", ["docs", "a" * 1001], 2, "1,000"),
    Case("docs --local: 1,001 characters", ["docs", "--local", "a" * 1001], 2, "1,000"),
    tool("4,000 digits", "calculate", '"ok": true', expression="10**3998"),
    tool("a tower", "calculate", "digits", expression="9**9**9"),
    tool("1,001 characters", "calculate", "1,000", expression="1+" * 500 + "1"),
    tool("10 MB", "read_file", '"ok": true', file=filled("line #N\n", FILE), path="a"),
    tool("a pipe", "read_file", "not a regular file", file=os.mkfifo, path="a"),
    tool("201 entries", "read_file", "and 1 more", file=many(201, ".py"), path="a"),
    tool("41 matches", "search_files", "may be more", file=many(41, ".py"), pattern="x ="),
    tool("past 1 MB", "search_files", "over 1 MB", file=filled("b", MB + 1), pattern="b"),
    tool("501 characters", "search_files", "than 500", pattern="a" * 501),
    tool("10 s", "search_files", "after 10 s", file=text("a" * 99 + "!"), pattern="(a|aa)+$"),
    query("endless rows", COUNTING.format("i"), "Cut after 50 rows"),
    query("10 s", COUNTING.format("count(*)"), "after 10 s"),
    query("49 MB", f"SELECT randomblob({49 * MB})", "blob of"),
    query("51 MB", f"SELECT randomblob({51 * MB})", "too big"),
    query(
        "2 GB in a row", "SELECT " + ",".join([f"randomblob({49 * MB})"] * 44), "too much memory"
    ),
    query("10,001 characters", "SELECT 1" + " " * 9992 + ";", "10,000"),
    query("2,001 tables", "SELECT count(*) FROM t2000", '"ok": true', 2001),
    edit(
        "60,000 repetitive lines",
        text("".join(f"{index % 150}\n" for index in range(30_000)).join(["", "MARK\n", ""])),
    ),
    edit("10 MB, mixed line ends", filled("line #N\r\n", FILE - 9, "a\n", "MARK\n")),
    edit("no such text", filled("line #N\n", FILE), says="not in the file"),
    run("time", "sleep 9", "more than 1 s", "[run]\ntimeout = 1"),
    run("memory", "tail /dev/zero", "MB of memory", "[run]\nmemory_mb = 100"),
    run("output", "yes", "more than 10 MB"),
    run("processes", "for i in $(seq 300); do sleep 9 & done; wait", "256 processes"),
    run("20,001 characters", "a" * 20_001, "20,000 characters"),
    run(
        "a file past 50 MB",
        "ls",
        "too large",
        file=lambda path: path.touch() or os.truncate(path, 51 * MB),
    ),
    run("20,001 files", "true", "only a part", file=many(20_001, ".py")),
]
