"""A small model renames and adds code without calling a tool."""

import textwrap
from itertools import permutations

import pytest

from tests.support.files import write
from tests.support.ollama import call

PRICES = """\
import math


def net_price(gross):
    return gross / 1.2


class Till:
    def ring(self):
        return 1


if __name__ == "__main__":
    print(net_price(1))
"""
CART = "from prices import net_price\n\nTOTAL = net_price(3)\n"


@pytest.fixture
def edit(agent, ollama, project):
    write(project, {"prices.py": PRICES, "cart.py": CART})

    def run(goal, question, *replies, files=None):
        write(project, files or {})
        ollama.goal = goal
        ollama.will(*replies, *["Done."] * 3)
        agent("ask", "--edit", "--yes", question)
        return (project / "prices.py").read_text()

    return run


@pytest.mark.parametrize(
    "reply",
    [
        "net_price -> before_tax",
        "prices.net_price -> prices.before_tax",
        "net_prices -> before_tax",
    ],
)
def test_a_rename_reaches_the_whole_project(edit, project, ollama, reply):
    ollama.new_name = reply
    text = edit("rename", "Call net_price before_tax.")
    assert text == PRICES.replace("net_price", "before_tax")
    assert (project / "cart.py").read_text() == CART.replace("net_price", "before_tax")
    assert not any("tools" in chat for chat in ollama.chats)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Rename the parameter gross of net_price to with_tax.", "gross -> with_tax"),
        ("Rename net_price to Till.", "net_price -> Till"),
        ("Rename `ring` to bell.", "ring -> bell"),
        ("Rename net_price to net, and Till to Desk.", "net_price -> net, Till -> Desk"),
        ("Give net_price a better name.", "net_price -> before_tax"),
    ],
)
def test_a_rename_that_is_not_clear_is_left_to_the_model(edit, ollama, question, reply):
    ollama.new_name = reply
    own = call("replace_all", old="1.2", new="1.25", path="prices.py")
    assert edit("rename", question, own) == PRICES.replace("1.2", "1.25")


@pytest.mark.parametrize("order", list(permutations(["old", "new", "path"])))
def test_a_step_shows_its_arguments_in_the_tools_order(agent, ollama, project, order):
    write(project, {"prices.py": PRICES})
    given = {"old": "1.2", "new": "1.25", "path": "prices.py"}
    ollama.will(call("replace_all", **{name: given[name] for name in order}), "Done.")
    result = agent("ask", "--edit", "--yes", "--mode", "agent", "Raise the tax.")
    assert 'replace_all("1.2", "1.25", "prices.py")' in result.err


@pytest.mark.parametrize(
    ("question", "code", "after", "added"),
    [
        (
            "Add tax_on(gross) to prices.py.",
            "def tax_on(gross):\n    return gross / 6\n\nprint(tax_on(1))",
            "return 1\n",
            "\n\ndef tax_on(gross):\n    return gross / 6\n",
        ),
        (
            "In prices.py, add a class BigTill.",
            "class BigTill(Till):\n    def ring(self):\n        return 2",
            "return 1\n",
            "\n\nclass BigTill(Till):\n    def ring(self):\n        return 2\n",
        ),
        (
            "Give `Till` a method shut.",
            "def shut(self):\n    return 0",
            "return 1\n",
            "\n    def shut(self):\n        return 0\n",
        ),
        (
            "Give `Till` a method shut.",
            "class Till:\n  def shut(self):\n    return self._zero()\n"
            "  def _zero(self):\n    return 0\n  def unasked(self):\n    return 5",
            "return 1\n",
            "\n    def shut(self):\n      return self._zero()\n"
            "\n    def _zero(self):\n      return 0\n",
        ),
    ],
)
def test_what_is_asked_for_is_added_in_its_place(edit, question, code, after, added):
    assert edit("change", question, f"{code}\n```") == PRICES.replace(after, after + added)


def test_an_addition_brings_its_imports_even_to_an_empty_file(edit, project):
    write(project, {"when.py": ""})
    edit(
        "change",
        "Add now_ms() to when.py.",
        "import time\n\ndef now_ms():\n    return time.time()\n```",
    )
    assert (
        project / "when.py"
    ).read_text() == "import time\n\n\ndef now_ms():\n    return time.time()\n"


def test_a_copy_under_another_name_is_not_added(edit):
    code = "def before_tax(gross):\n    return gross / 1.2\n```"
    assert edit("change", "net_price should be before_tax.", code, code) == PRICES


def test_a_class_that_a_plain_word_names_is_shown(edit, ollama):
    edit("change", "Give the Till a method shut", "def shut(self):\n    return 0\n```")
    assert "class Till:\n    def ring(self):" in ollama.chats[0]["messages"][1]["content"]


def test_the_same_refusal_is_not_risked_a_third_time(edit, ollama):
    code = "def net_price(gross):\n    gross += 1\n    # ... rest of the code\n```"
    assert edit("change", "net_price should add one.", code, "Sorry.", *[code] * 3) == PRICES
    assert len(ollama.chats) == 3


def test_the_functions_that_use_a_named_import_are_rewritten(edit, project):
    write(
        project, {"half.py": "from math import floor\n\n\ndef half(n):\n    return floor(n / 2)\n"}
    )
    code = "def half(n):\n    return n // 2\n```"
    edit("change", "In half.py, do without `floor`.", code)
    assert "return n // 2" in (project / "half.py").read_text()


def test_a_rename_leaves_data_alone_and_says_so(agent, ollama, project):
    files = {"prices.py": PRICES, "a.csv": "net_price\n", "README.md": "Call `net_price`.\n"}
    write(project, files | {"sub/__init__.py": "import prices\n__all__ = ['net_price']\n"})
    ollama.goal, ollama.new_name = "rename", "net_price -> before_tax"
    run = agent("ask", "--edit", "--yes", "--offline", "Rename net_price to before_tax.")
    assert "The old name is still in a.csv." in run.out
    assert [name for name in files if "net_price" in (project / name).read_text()] == ["a.csv"]


@pytest.mark.parametrize(
    ("new", "other"),
    [
        ("before_tax", "row['net_price']"),
        ("before_tax", "order.net_price"),
        ("before_tax", "def f(net_price): pass"),
        ("before_tax", "dict(net_price=1)"),
        ("before_tax", "import net_price"),
        ("before_tax", "def net_price(): pass"),
        ("before_tax", "from prices import net_price\nbefore_tax = net_price(1)"),
        ("basename", "from os.path import basename\nfrom prices import net_price"),
        ("sum", ""),
    ],
)
def test_no_rename_is_made_where_a_name_has_two_meanings(edit, ollama, new, other):
    ollama.new_name = f"net_price -> {new}"
    assert edit("rename", f"Rename net_price to {new}.", files={"other.py": other}) == PRICES


@pytest.mark.parametrize(
    ("old", "code", "new"),
    [
        (
            "class A:\n    b = 1\n    # last\n",
            "@staticmethod\ndef new_one():\n    return 1",
            "class A:\n    b = 1\n    # last\n\n"
            "    @staticmethod\n    def new_one():\n        return 1\n",
        ),
        (
            "class A:\n    b = 1\n",
            "class A:\n    TOP = 3\n    def new_one(self):\n        return self.TOP",
            "class A:\n    b = 1\n\n    TOP = 3\n\n"
            "    def new_one(self):\n        return self.TOP\n",
        ),
        (
            "class B:\n    class A:\n        b = 1\n",
            "def new_one(self):\n    return 1",
            "class B:\n    class A:\n        b = 1\n\n"
            "        def new_one(self):\n            return 1\n",
        ),
        (
            "if __name__ == '__main__':\n    print(1)\n",
            "def new_one():\n    return 1",
            "def new_one():\n    return 1\n\n\nif __name__ == '__main__':\n    print(1)\n",
        ),
        (
            "from os.path import join\n",
            "from shlex import join\ndef new_one():\n    return join([])",
            None,
        ),
        (
            "class A:\n    def __init__(self):\n        self.new_one = 0\n",
            "@property\ndef new_one(self):\n    return 1",
            None,
        ),
    ],
)
def test_an_addition_fits_its_file_or_is_refused(edit, project, old, code, new):
    edit("change", "In p.py, add new_one for A.", f"{code}\n```", files={"p.py": old})
    assert (project / "p.py").read_text() == (new or old)


def test_a_method_is_not_added_to_two_classes_of_one_name(edit):
    code, files = "def shut(self):\n    return 0\n```", {"b.py": "class Till:\n    a = 1\n"}
    assert edit("change", "Give `Till` a method shut.", code, files=files) == PRICES


TWO_CLASSES = """\
class Till:
    def ring(self):
        return 1

    def shut(self):
        return 2


class Bell:
    def ring(self):
        return 3
"""


def test_of_a_class_only_the_method_that_is_called_is_shown(edit, ollama):
    code, files = "def ring(self):\n    return 5\n```", {"prices.py": TWO_CLASSES}
    text = edit("change", "`Till`().ring() gives 1. I expected 5.", code, files=files)
    shown = ollama.chats[0]["messages"][1]["content"]
    assert "return 1" in shown
    assert "return 2" not in shown
    assert text == TWO_CLASSES.replace("return 1", "return 5")


def test_a_method_goes_to_the_class_that_was_shown(edit):
    code, files = "def ring(self):\n    return 5\n```", {"prices.py": TWO_CLASSES}
    text = edit("change", "A `Bell` should give 5.", code, files=files)
    assert text == TWO_CLASSES.replace("return 3", "return 5")


def test_a_refused_edit_is_followed_by_a_few_words_and_then_code(edit, ollama):
    short = "def net_price(gross):\n    gross += 1\n    # ... rest of the code\n```"
    whole = "def net_price(gross):\n    return gross / 1.2 + 1\n```"
    text = edit("change", "net_price should add one.", short, "I left out the end.", whole)
    assert ollama.chats[2]["messages"][-1]["content"] == "I left out the end.\n\n```python\n"
    assert text == PRICES.replace("/ 1.2", "/ 1.2 + 1")


@pytest.mark.parametrize(("own", "written"), [("\t", "    "), ("\t", "  "), ("    ", "\t")])
@pytest.mark.parametrize("name", ["ring", "shut"])
def test_tabs_and_spaces_are_not_mixed(edit, own, written, name):
    old, new = ">def ring(self):\n>>return 1\n", f"def {name}(self):\n>if self:\n>>return 5\n"
    files = {"prices.py": f"class Till:\n{old}".replace(">", own)}
    code = new.replace(">", written) + "```"
    text = edit("change", f"In `Till`, {name} should give 5.", code, files=files)
    assert text.endswith(textwrap.indent(new, ">").replace(">", own))


@pytest.mark.parametrize(
    ("own", "written", "kept"),
    [
        ('(self) -> "Till":', "(self):", '(self) -> "Till":'),
        ("(self) -> int:", "(self):  # loud", "(self) -> int:  # loud"),
        ("(self) -> int:", "(self) -> float:", "(self) -> float:"),
        ("(self) -> int:", '(self, a="):#"):', '(self, a="):#") -> int:'),
        ("(self) -> (int\n    | None):", "(\n    self,\n):", "(\n    self,\n) -> int | None:"),
    ],
)
def test_a_return_type_that_the_model_omits_is_kept(edit, own, written, kept):
    files = {"prices.py": f"def ring{own}\n    return 1\n"}
    text = edit(
        "change", "ring should give 5.", f"def ring{written}\n    return 5\n```", files=files
    )
    assert text == f"def ring{kept}\n    return 5\n"


COPIES = [
    ("net_price", "before_tax", "def before_tax(gross):\n    return gross / 1.2\n```"),
    (
        "CashTill",
        "CashDesk",
        'class CashDesk:\n    """New."""\n    def ring(self):\n        return 1\n```',
    ),
]


@pytest.mark.parametrize(("old", "new", "code"), COPIES)
@pytest.mark.parametrize("more", ["", ", and more"])
def test_a_copy_under_a_new_name_is_a_rename_or_nothing(edit, ollama, old, new, code, more):
    ollama.new_name, before = f"{old} -> {new}{more}", PRICES.replace("Till", "CashTill")
    text = edit("change", f"{old} would be better as {new}.", code, files={"prices.py": before})
    assert text == (before if more else before.replace(old, new))


def test_a_new_exception_is_no_copy_of_a_like_one(edit):
    old, new = "class NoCash(Exception):\n    pass\n", "class NoCard(Exception):\n    pass\n"
    text = edit("change", "Add NoCard, like NoCash.", new + "```", files={"prices.py": old})
    assert text == f"{old}\n\n{new}"


def test_a_model_that_changes_nothing_is_told_only_once(edit, ollama):
    same = "def net_price(gross):\n    return gross / 1.2\n```"
    assert edit("change", "net_price should divide.", same, "It does.", same) == PRICES
    assert len(ollama.script) == 3


def test_methods_of_one_name_are_told_apart_by_the_headings_that_are_copied(edit):
    code = "".join(
        f"# prices.py:2 {owner}.ring:\ndef ring(self):\n    return {value}\n"
        for owner, value in [("Bell", 7), ("Till", 8)]
    )
    before = "class Till:\n    def ring(self):\n        return {}\n\n\n"
    before += before.replace("Till", "Bell")
    files = {"prices.py": before.format(1, 2)}
    text = edit("change", "Till.ring and Bell.ring are too low.", code + "```", files=files)
    assert text == before.format(8, 7)


def test_a_copy_that_is_asked_for_is_no_rename(agent, ollama, project):
    write(project, {"prices.py": PRICES})
    ollama.goal, ollama.new_name = "copy", "net_price -> before_tax"
    ollama.will(COPIES[0][2], "It is a copy.", COPIES[0][2])
    agent("ask", "--edit", "--yes", "--mode=code", "Copy net_price as before_tax.")
    assert "def net_price" in (project / "prices.py").read_text()


def test_a_function_that_the_model_has_not_read_is_not_replaced(agent, ollama, project):
    code = "def _rate():\n    return {}\n\n\ndef net_price(gross):\n    return gross / _rate(){}\n"
    write(project, {"prices.py": code.format(1.2, "")})
    ollama.goal = "change"
    ollama.will(code.format(0, " + 1") + "```")
    run = agent("ask", "--edit", "--yes", "net_price should add one.")
    assert (project / "prices.py").read_text() == code.format(1.2, " + 1")
    assert "leaves out the answer's _rate" in run.err
