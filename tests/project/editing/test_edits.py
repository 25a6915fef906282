import codecs
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.project.editing.matching import replaced
from tests.support.environments import install
from tests.support.files import saved_as, write
from tests.support.ollama import call, say

CODE = "def greet(name):\n    if name:\n        return 'café'\n    return None\n"


@pytest.fixture
def edit(agent, ollama, project):
    write(project, {"a.py": CODE})

    def run(path="a.py", old="None", new="''", flags=("--yes", "--json")):
        ollama.script.clear()
        ollama.will(call("edit_file", path=path, old=old, new=new), *["Done."] * 5)
        return agent("ask", "--edit", *flags, "Go on.")

    return run


def refusal(run):
    assert run.json["edits"] == [] and not run.json["steps"][0]["ok"]
    return run.json["steps"][0]["result"]


def objection(run):
    assert not any(edit["written"] for edit in run.json["edits"])
    return " ".join(finding["message"] for finding in run.json["findings"])


def test_with_no_terminal_and_no_yes_the_diff_is_printed_and_nothing_written(edit, project):
    run = edit(flags=())
    assert "--- a/a.py\n+++ b/a.py\n" in run.out and "-    return None\n+    return ''" in run.out
    assert "needs --yes" in run.err and (project / "a.py").read_text() == CODE
    assert edit(flags=["--json"]).json["edits"][0]["written"] is False


@saved_as
def test_a_file_keeps_the_way_it_was_saved(edit, project, save):
    write(project, {"a.py": save(CODE)})
    (project / "a.py").chmod(0o750)
    assert edit(new="'é'\n\n\ngreet(1)").json["edits"][0]["written"]
    assert (project / "a.py").read_bytes() == save(CODE.replace("None", "'é'\n\n\ngreet(1)"))
    assert stat.S_IMODE((project / "a.py").stat().st_mode) == 0o750
    assert sorted(it.name for it in project.iterdir()) == [".git", "a.py"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n", 1).encode(),
        lambda text: text.replace("\n", "\f\n", 1).rstrip().encode(),
    ],
    ids=["big-endian", "legacy", "mixed-ends", "no-last-end"],
)
def test_so_does_an_unusual_one(edit, project, save):
    text = "Le café était déjà fermé.\nOn a mangé à côté.\nNone\nVoilà.\n"
    write(project, {"a.txt": save(text)})
    edit("a.txt", new="Rien")
    assert (project / "a.txt").read_bytes() == save(text.replace("None", "Rien"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if name:\n    return 'café'", "if name:\n    print()\n    return 'tea'"),
        ("if name:\n        return 'café'", "if name:\n        print()\n        return 'tea'"),
        (
            "\t\tif name:  \n\t\t\treturn 'café'\n",
            "\t\tif name:\n\t\t\tprint()\n\t\t\treturn 'tea'\n",
        ),
        ("return 'café'", "print()\nreturn 'tea'"),
        ("return 'café'", "print()\n        return 'tea'"),
        ("return 'café'", "        print()\n        return 'tea'"),
    ],
)
def test_a_difference_of_indentation_is_tolerated(edit, project, old, new):
    edit(old=old, new=new)
    expected = CODE.replace("return 'café'", "print()\n        return 'tea'")
    assert (project / "a.py").read_text() == expected


LOOP = (
    "def f(items):\n    if items:\n        for x in items:\n            pass\n        return x{}\n"
)


@pytest.mark.parametrize("comment", ["", "  # the last"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return x", "    return -x"),
        ("return x", "            return -x"),
        ("return x", "\treturn -x"),
        ("    return x", "return -x"),
        ("    return x", "  y = 1\n    return y"),
        ("return x", "return x\n\n\ndef g():\n    return 2"),
        ("return x", 'return """a\nb"""'),
        ("for x in items:\npass", "for x in items:\nbreak"),
    ],
)
def test_indentation_is_never_guessed(edit, project, old, new, comment):
    write(project, {"a.py": LOOP.format(comment)})
    told = refusal(edit(old=old, new=new))
    assert "real indentation" in told and "The file has:\n        " in told


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("b\n", "B\n\n", "a\nB\n\n\nc\n"),
        ("b", "\nB\n", "a\n\nB\n\n\nc\n"),
        ("b\n\n", "B\n", "a\nB\nc\n"),
        ("b\n", "B", "a\nB\n\nc\n"),
        ("\n\nc", "\nc", "a\nb\nc\n"),
        ("c\n", "c\n\n", "a\nb\n\nc\n\n"),
    ],
)
def test_blank_lines_are_written_as_given(old, new, expected):
    assert replaced("a\nb\n\nc\n", old, new) == expected


def test_so_are_those_of_a_new_file(edit, project):
    edit("b.txt", old="", new="x\n\n")
    assert (project / "b.txt").read_text() == "x\n\n"


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        ("return", "more than one place"),
        ("return Nothing", "4:     return None"),
        ("", "exists"),
        ("Non", "not in the file"),
    ],
)
def test_a_quote_that_fits_no_one_place_is_refused(edit, old, cause):
    assert cause in refusal(edit(old=old))


@given(st.lists(st.integers(0, 3), min_size=1, max_size=8), st.integers(0, 7), st.integers(0, 8))
def test_a_quote_at_any_depth_changes_only_its_own_words(depths, first, shift):
    lines = [f"{'    ' * depth}line{at}" for at, depth in enumerate(depths)]
    chosen = lines[min(first, len(lines) - 1) :][:3]
    old, text = "\n".join(" " * shift + line for line in chosen), "\n".join(lines)
    expected = [line.upper() if line in chosen else line for line in lines]
    assert replaced(text, old, old.upper()) == "\n".join(expected)


def test_files_are_created_and_lines_deleted(edit, project):
    edit("new/b.py", old="", new="x = 1")
    edit(old="    return None", new="")
    assert (project / "new/b.py").read_text() == "x = 1\n"
    assert (project / "a.py").read_text() == CODE.replace("    return None\n", "")


def test_only_errors_that_the_edit_adds_go_back(edit, project, site, registry):
    install(site, "boats", "1.0", {"boats.py": "def sail(): ..."})
    write(project, {"a.py": f"import boats\nboats.fly()\n{CODE}"})
    assert "boats.dive" in objection(edit(new="boats.dive()"))
    assert "not valid Python" in objection(edit(new="("))
    assert "outside function" in objection(edit(new="1\nreturn 2"))
    assert edit().json["edits"][0]["written"]


def test_an_invented_requirement_goes_back(edit, project, registry):
    registry.add_pypi("boats", "1.0")
    assert "no-such-boats" in objection(edit("requirements.txt", "", "boats>=1\nno-such-boats==2"))
    assert edit("requirements.txt", "", "boats>=1  # ours").json["edits"]


def test_a_drafted_module_can_be_read_and_imported(agent, ollama, project, registry):
    ollama.will(
        call("edit_file", path="my_boats.py", old="", new="x = 1"),
        call("read_file", path="my_boats.py"),
        call("edit_file", path="main.py", new="import my_boats"),
        "Done.",
    )
    assert all(it["ok"] for it in agent("ask", "--edit", "--json", "Go").json["steps"])


@pytest.mark.parametrize(
    "path",
    """.git/hooks/pre-commit .GIT/config GIT~1/config .env deep/id_rsa .agent.toml sub/.Agent.TOML.
    mine.toml ours/data/x ../out.txt ../notes/a.txt link/a.txt a.py/b locked.txt""".split(),
)
def test_some_places_are_never_written(edit, project, monkeypatch, path):
    write(project, {"mine.toml": "[files]\nallow = ['../notes', '.env']", "locked.txt": ""})
    (project / "locked.txt").chmod(0o444)
    (project / "link").symlink_to(project.parent)
    monkeypatch.setenv("AGENTCLI_CONFIG", "mine.toml")
    monkeypatch.setenv("AGENTCLI_HOME", "ours")
    refusal(edit(path, "files" * (path == "mine.toml"), "text"))


def test_a_file_that_changed_since_it_was_read_is_left(agent, ollama, project):
    def meanwhile(_):
        write(project, {"a.py": f"{CODE}# the user's\n"})
        return call("edit_file", path="a.py", old="None", new="1")

    write(project, {"a.py": CODE})
    ollama.will(meanwhile, say("Done."))
    run = agent("ask", "--edit", "--yes", "Fix a.py")
    assert run.code == 2 and "has changed since it was read" in run.err
    assert (project / "a.py").read_text() == f"{CODE}# the user's\n"


@pytest.mark.parametrize("data", [b"# Gr\xf6\xdfe\nx = None\n", b"# coding: latin-1\nx = None\n"])
def test_no_new_character_is_written_in_a_guessed_encoding(edit, project, data):
    write(project, {"a.py": data})
    assert "Save it as UTF-8" in refusal(edit(new="'é'"))
