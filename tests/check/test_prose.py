"""The names in an answer's sentences agree with its code."""

import pytest

CODE = "```python\nimport acme\nacme.isin(1, 2)\n```"


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("This uses `acme.in1d()`.", "This uses `acme.isin()`."),
        ("Call `in1d`, as `in1d(a, b)`.", "Call `isin`, as `isin(a, b)`."),
        ("`acme.in1d` is deprecated.", "`acme.in1d` is deprecated."),
        ("`acme.in1d` doesn't sort.", "`acme.isin` doesn't sort."),
        ("Pass `in1d_list`.", "Pass `in1d_list`."),
    ],
)
def test_a_repair_reaches_the_prose(agent, ollama, said, kept):
    ollama.will(f"{said}\n\n{CODE.replace('isin', 'in1d')}", "(1, 2)\n```")
    assert agent("ask", "Go").out == f"{kept}\n\n{CODE}\n"


@pytest.mark.parametrize(
    ("said", "warned"),
    [
        ("See also `acme.vanished()`.", ["acme.vanished"]),
        ("See also `acme.concat()` and `settings.toml`.", []),
        ("There is no longer an `acme.vanished`.", []),
        ("Edit `token.json`, `acme.conf` and `logging.other`.", []),
        ("Or `acme.invented`.", ["acme.invented"]),
        ("Then `result.vanished()`.", []),
    ],
)
def test_a_missing_name_in_inline_code_is_a_warning(agent, ollama, said, warned):
    ollama.will(f"{CODE}\n{said}")
    run = agent("ask", "--json", "--strict", "Go")
    assert (run.code, [finding["name"] for finding in run.json["findings"]]) == (
        bool(warned),
        warned,
    )


@pytest.mark.parametrize(
    ("said", "warnings"),
    [
        ("Give `spaced=True`.", 1),
        ("Call `load(path, spaced=True)`, with `spaced=True`.", 1),
        ("It no longer takes `spaced=True`.", 0),
        ("Give `separator=' '`.", 0),
    ],
)
def test_a_repaired_keyword_in_inline_code_is_a_warning(agent, ollama, said, warnings):
    code = "```python\nimport acme\nacme.load('a', spaced=True)\n```"
    ollama.will(f"{said}\n\n{code}", "=' ')\n```")
    run = agent("ask", "--json", "Go")
    assert "acme.load('a', separator=' ')" in run.json["answer"]
    assert [it["severity"] for it in run.json["findings"]] == ["warning"] * warnings
    assert ("✓" in run.err) != bool(warnings)
