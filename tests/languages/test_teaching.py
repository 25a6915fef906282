"""What a lesson takes from real libraries, and what is made of an answer's imports."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentcli.base.markdown import main_code
from agentcli.languages.python.docs.questions import requested_function, topic_of
from agentcli.languages.python.teaching.docstrings import examples_of, parameter_note
from agentcli.languages.python.teaching.imports import with_needed_imports
from tests.support.documents import embedding_model
from tests.support.environments import install
from tests.support.files import write


def test_a_lesson_on_a_real_library(agent, ollama):
    ollama.will("def lock(src, password): PdfWriter(src).encrypt(password)")
    question = "pypdf, lock(src, password): encrypt a PDF with a password"
    run = agent("ask", "-x", "--offline", "--effort=quick", question)
    lesson = ollama.chats[0]["messages"][-2]["content"]
    assert "pdf_writer.encrypt(user_password" in lesson and "PdfReader(" in lesson
    assert run.out.startswith("from pypdf import PdfWriter\n\n\ndef lock(src, password):")


def test_a_well_known_library_gets_no_lesson(agent, ollama):
    ollama.will("def total(values): return sum(values)")
    agent("ask", "--offline", "Using numpy, write total(values).")
    assert "documentation" not in ollama.chats[0]["messages"][-2]["content"]


def test_search_ranks_by_meaning_once_the_model_is_there(registry, agent, site, settings, tmp_path):
    source = 'def first():\n  "Start a holiday."\ndef second():\n  "Start an automobile."\n'
    install(site, "kit", "1.0", {"kit.py": source})

    def best():
        return [it["name"] for it in agent("docs", "--json", "kit start the car").json[:1]]

    assert best() == []
    write(tmp_path / "model", embedding_model())
    settings(f"[documents]\nmodel = '{tmp_path / 'model'}'")
    assert best() == ["kit.second"]


def test_a_compiled_function_is_listed_with_the_docs_of_its_pure_twin(registry, agent, site):
    files = {
        "kit/__init__.py": "",
        "kit/fast.py": "__all__ = ['spin']\nfrom kit.fast_c import spin",
        "kit/fast.pyi": "def spin(top): ...",
        "kit/fast_py.py": "def spin(top):\n  'Turn a top quickly.'",
    }
    install(site, "kit", "1.0", files)
    found = agent("docs", "--json", "--package", "kit", "turn a top").json
    assert [entry["name"] for entry in found] == ["kit.fast.spin"]


@pytest.mark.parametrize(
    "doc",
    [
        ":param a: Other.\n:param int size: How\n    big.\n:returns: It.",
        ":arg size: How big.\n\n:arg b: Other.",
        "Args:\n    size (int): How\n        big.\n    b: Other.",
        "Parameters\n----------\nsize : int, optional\n    How big.\nb : int\n    Other.",
        "Parameters\n----------\nsize\n    How big.\n\nReturns",
    ],
)
def test_a_parameters_note_in_each_style(doc):
    assert parameter_note(doc, "size") == "How big."


def test_an_example_that_fails_or_needs_an_unshown_import_is_left_out():
    doc = (
        ">>> import kit.parts as kp\n>>> spin(kp.top)\n>>> spin(None)\nTraceback (most recent)\n"
        ">>> spin(\n...     1)\n2\n\n.. note::\n\n    Call spin(x) with care, always.\n"
    )
    assert list(examples_of("spin", doc)) == ["spin(\n    1)  # 2"]


@given(st.text(">. :`\n\t()#ax=,", max_size=300))
def test_any_text_can_be_read(text):
    for example in examples_of("a", text):
        ast.parse(example)
    name, parameters = requested_function(f"Write {text}")
    assert name + parameters in f"Write {text}" and topic_of(f"Write {text}")
    assert "\n" not in parameter_note(text, "a")


@pytest.mark.parametrize(
    ("written", "tidy"),
    [
        ("import readline\ninput()", None),
        ("from decimal import Decimal\nx: 'Decimal'", None),
        ("from kit import a  # why\nprint()", None),
        ("from kit import Fake, real\nreal()", "from kit import real\n\n\nreal()"),
        ("from os import sep\ndef f(Top): return Top", "def f(Top): return Top"),
        ("def f(): return Top()", "from kit import Top\n\n\ndef f(): return Top()"),
        ("import os; print(1)", None),
        ("import os  # why\nos.sep", None),
        ("from __future__ import annotations\nfrom kit import *\nx = 1", None),
        ("import os\ndef f(:", None),
    ],
)
def test_imports_are_made_to_fit_the_code(written, tidy):
    answer = with_needed_imports(f"```python\n{written}\n```", {"Top": "from kit import Top"}.get)
    assert main_code(answer) == (tidy or written)
