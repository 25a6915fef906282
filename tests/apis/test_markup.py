"""No markup is shown raw."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.apis.guides.passages import passages
from agentcli.apis.markup.texts import as_text, blocks_of


@pytest.mark.parametrize(
    ("markup", "text", "shown"),
    [
        ("rst", "See :meth:`_engine.Connection.execute`.", "See `Connection.execute`."),
        ("rst", ":class:`~a.b.Pot`, :ref:`this <x>`, `a\nlink <http://x>`_", "`Pot`, this, a link"),
        ("rst", ".. versionadded:: 2.0 It is **new**.", "Added in 2.0. It is new."),
        (
            "rst",
            ".. own-box::\n   :class: x\n\n   Inside.\n\n.. _target:\n\n.. index:: a",
            "Inside.",
        ),
        (
            "rst",
            "So::\n\n    a = 1\n\n.. code-block:: ini\n\n   [b]",
            "So:\n\n    a = 1\n\n    [b]",
        ),
        ("rst", ".. testsetup::\n\n   import a\n   b = mock.MagicMock()", "    import a"),
        ("markdown", "[![Tests][badge]](http://x)\n![Logo][logo]\n\nIt bakes.", "It bakes."),
        ("docstring", ":param int a: How\n    big.\n:type a: int", "a: How big."),
        (
            "docstring",
            "Args:\n    a: One\n        more.\n    b: Two.",
            "Args:\n  a: One more.\n\n  b: Two.",
        ),
        ("docstring", '!!! abstract "Usage"\n    [Pots](../a.md)\n\nA [`Pot`][a.Pot].', "A `Pot`."),
        ("markdown", "Up to 2<sup>10</sup> or 10{sup}`3`.", "Up to 2^10 or 10^3."),
        ("rst", r"Up to 2\ :sup:`10` or 10\ :superscript:`-3`.", "Up to 2^10 or 10^-3."),
        ("docstring", "@brief Resizes.\n@param src input.", "Resizes.\n\nsrc: input."),
        (
            "markdown",
            "/// tip\nUse {func}`~a.b` on x[0][1].\n///\n<!-- c -->",
            "Use `b` on x[0][1].",
        ),
        (
            "markdown",
            "```{note}\nCare.\n```\n\n| a | b |\n|-|-|\n| 1 | 2 |",
            "Care.\n\na | b\n\n1 | 2",
        ),
        (
            "jsdoc",
            "See {@link Pot}.\n@param {T} a - Big.\n@example\nf(a)",
            "See `Pot`.\n\na: Big.\n\n    f(a)",
        ),
    ],
)
def test_markup_becomes_plain_text(markup, text, shown):
    assert as_text(blocks_of(text, markup)) == shown


_SIGNS = [
    "\n",
    "\n\n",
    "   ",
    "a",
    "A b",
    "`",
    "::",
    ".. ",
    "note",
    "===",
    "# ",
    "```",
    "{",
    "}",
    "- ",
    ":a:",
    "|",
    ">>> ",
    "@param ",
    "*",
]


@pytest.mark.parametrize("markup", ["rst", "markdown", "docstring", "jsdoc"])
@given(st.lists(st.sampled_from(_SIGNS), max_size=40).map("".join))
def test_any_text_can_be_read_in_silence(markup, text):
    assert all(block.text.strip() for block in blocks_of(text, markup))
    for passage in passages("a.md" if markup == "markdown" else "a.rst", text):
        assert passage.text in text or text.startswith("---")
