"""Which results a question or a task gets."""

import pytest

from tests.apis.conftest import KILN
from tests.support.environments import install

GLAZING = "".join(
    f"## Glaze in {colour}\n\nGlaze a pot in {colour}.\n\n"
    f"```python\nimport kiln\nkiln.glaze('pot', '{colour}')\n```\n\n"
    for colour in ("red", "green", "white", "black")
)
FIRING = (
    "## The oven\n\nFire a cup in it.\n\n```python\nimport kiln\nkiln.Oven().fire('cup')\n```\n"
)


@pytest.mark.parametrize(
    "task",
    [
        "kiln: finish(pot, colour) should glaze the pot in that colour and then fire it",
        'def finish(pot):\n    """With kiln, glaze and then fire."""',
        "请用kiln帮我写一个函数。先给陶罐glaze上调用者指定的颜色。然后把它放进窑里fire。"
        "最后把烧好的陶罐作为字符串返回给调用它的人。",
    ],
)
def test_a_task_gets_an_example_of_each_step(ship, agent, task):
    ship({"docs/a.md": GLAZING + FIRING})
    found = agent("docs", "--json", "-n", "2", task).json
    code = "\n".join(each["example"]["code"] for each in found)
    assert ".glaze(" in code and ".fire(" in code


def test_a_passage_that_two_pages_have_is_shown_once(ship, agent):
    ship({"README.md": FIRING, "docs/a.md": FIRING.replace("'cup", "'mug")})
    found = agent("docs", "--json", "kiln fire it in the oven").json
    assert [each["name"] for each in found].count("The oven") == 1


def test_an_earlier_look_up_in_another_library_changes_no_result(ship, agent):
    site = ship({"docs/a.md": "# Weaving\n\nWeave a rug of wool, then weave a rug again.\n"}, KILN)
    install(site, "loom", "1.0", {"loom/__init__.py": 'def weave(rug):\n    """Weave a rug."""\n'})
    first = agent("docs", "--json", "weave a rug").json
    assert "Weaving" in agent("docs", "kiln weave a rug").out
    assert agent("docs", "--json", "weave a rug").json == first != []


@pytest.mark.parametrize("name", ["weave_rug", "weaveRug", "weaverug"])
@pytest.mark.parametrize("question", ["loom weave rug", "Weave a rug with loom"])
def test_a_name_that_is_spelt_out_comes_first(site, agent, name, question):
    rival = 'def weave(rug):\n    """Weave a rug. Any rug that a loom can weave will do."""\n'
    install(site, "loom", "1.0", {"loom/__init__.py": f"{rival}def {name}(): ...\n"})
    assert agent("docs", "--json", "--offline", question).json[0]["name"] == f"loom.{name}"
