import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.sources.documents.chunks import MAX_CHARACTERS, chunks_of
from agentcli.sources.documents.formats import lines
from agentcli.sources.documents.formats.html import html
from tests.support.documents import pdf_of
from tests.support.files import saved_as, write

pytestmark = pytest.mark.usefixtures("keywords_only")
MARKDOWN = "# Pump\n\nIntro.\n\n## Care\n\n```sh\n# no heading\n```\n\nGrease the café's valve.\n"
DOCUMENTS = {
    "a.md": (MARKDOWN, "Pump > Care", 7),
    "A.MD": ("---\ntitle: x\n---\nCare\n====\n\nGrease it.\n", "Care", 7),
    "a.rst": ("====\nPump\n====\n\nIntro.\n\nCare\n----\n\nGrease it.\n", "Pump > Care", 10),
    "api.rst": ("Pump\n====\n\n.. function:: care(x)\n\n   Grease it.\n", "Pump > care", 4),
    "a.txt": ("Grease it.\n", "a.txt", 1),
    "a.html": (
        "<nav>Grease</nav><h1>Pump</h1>\n<script>grease()</script><h2>Care</h2>\n<p>Grease it.",
        "Pump > Care",
        3,
    ),
    "a.py": ("class Pump:\n    x = 1\n\n    def care(self):\n        grease()\n", "Pump > care", 4),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_passage_has_its_headings_and_its_line(agent, project, name):
    text, heading, line = DOCUMENTS[name]
    write(project, {name: text})
    assert agent("index", ".").code == 0
    [found] = agent("docs", "--local", "--json", "grease").json
    assert (found["name"], found["location"]) == (heading, f"{name}:{line}")


@saved_as
def test_a_document_as_people_save_it(agent, project, save):
    write(project, {"a.md": save(MARKDOWN)})
    agent("index", "a.md")
    [found] = agent("docs", "--local", "--json", "café").json
    assert found["name"] == "Pump > Care"
    assert found["text"] == "```sh\n# no heading\n```\n\nGrease the café's valve."


def test_a_pdf_is_cited_by_page(agent, project, places):
    write(project, {"manual.pdf": pdf_of("Unpack the pump.", "Grease the valve.")})
    agent("index", ".")
    assert places("grease") == ["manual.pdf#page=2"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.pdf", b"%PDF-1.4 cut", "cannot be read as a PDF"),
        ("bad.pdf", pdf_of(""), "may be a scan"),
        ("bad.pdf", pdf_of("Secret", password="x"), "needs a password"),
        ("bad.md", bytes(range(256)) * 9, "binary, not text"),
    ],
    ids=["damaged", "scan", "locked", "binary"],
)
def test_an_unreadable_file_is_reported_and_passed(agent, project, places, name, content, cause):
    write(project, {name: content, "good.md": "Grease it."})
    run = agent("index", "--json", ".")
    assert (run.code, [it["path"] for it in run.json["skipped"]]) == (0, [name])
    assert cause in run.err
    assert places("grease") == ["good.md:1"]


def test_control_codes_never_reach_the_terminal(agent, project):
    write(project, {"a.md": "# \x1b[2JCare\n\n[bold]Grease\x1b]0;x\x07 it."})
    agent("index", ".")
    shown = agent("docs", "--local", "grease").out
    assert "[bold]Grease" in shown and "\x1b" not in shown


PIECES = ["\n", "\n\n", "# ", "===", "---", "```", "word ", "x" * 900, "<h1>", "</p>", "def f", " "]


@pytest.mark.parametrize("reader", [lines.markdown, lines.restructured, lines.source, html])
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_chunks_are_small_in_order_and_inside_the_file(reader, text):
    chunks = list(chunks_of(reader(text)))
    assert all(0 < len(it.text) <= MAX_CHARACTERS for it in chunks)
    assert [it.place for it in chunks] == sorted(it.place for it in chunks)
    assert all(1 <= it.place <= text.count("\n") + 1 for it in chunks)


@given(st.lists(st.sampled_from(["\n", "\n\n", "word ", "word " * 200]), max_size=30).map("".join))
def test_no_word_is_lost(text):
    chunks = chunks_of(lines.markdown(text))
    assert sum(it.text.count("word") for it in chunks) == text.count("word")
