"""A model's rewrite may change only what its findings concern."""

import pytest

BODY = """\
@keep
def f(x, limit=3):
    print("audit")
    y = x + 1
    if y > limit:
        log(y)
    z = wrap("tag", acme.gone(count(y)).strip()) + 1
    return z"""
START = "from own import keep, log, wrap, count\n"
MENDED = BODY.replace("acme.gone", "acme.stays")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('    print("audit")\n', ""),
        ('"audit"', '"other"'),
        ("x + 1", "x + 2"),
        ("y > limit", "y >= limit"),
        ("limit=3", "limit=4"),
        ("@keep", "@log"),
        ("def f", "async def f"),
        ("    z =", "        z ="),
        ('    print("audit")\n    y = x + 1', '    y = x + 1\n    print("audit")'),
        ("    z =", "    print(y)\n    z ="),
        ("    z =", "    y = 0\n    z ="),
        ("return z", "return z or 0"),
        ('"tag"', '"label"'),
        (") + 1", ") - 1"),
        ("count(y)", "y"),
        (".strip()", ""),
    ],
)
def test_any_other_change_is_refused(upgrade, ollama, project, old, new):
    (project / "own.py").write_text("keep = log = wrap = count = print")
    ollama.will(MENDED.replace(old, new), MENDED)
    run = upgrade(START + BODY, "--edit", "--yes")
    assert (run.text, len(ollama.chats)) == (START + MENDED, 2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return acme.gone(x)", "double = x * 2\n    return double + x"),
        ("if acme.gone(x):\n        print(x)", "if x * 3:\n        print(x)"),
        ("y = acme.gone(x)\n    return acme.gone(y)", "y = x * 3\n    return y * 3"),
        ("return acme.load(x, squeeze=True, sep=';')", "return acme.load(x, sep=';').items()"),
        ("x = acme.gone(x)\n    return x", "x.extend(x * 2)\n    return x"),
    ],
)
def test_the_faults_may_be_written_anew(upgrade, ollama, old, new):
    start = "class A:\n  def g(self): ...\ndef f(x):\n    print('audit')\n    "
    ollama.will(f"def f(x):\n    print('audit')\n    {new}")
    assert upgrade(start + old, "--edit", "--yes").text == start + new


def test_a_wrong_keyword_does_not_take_the_others_with_it(upgrade, ollama):
    ollama.will(*["T = acme.load('a')"] * 2)
    code = "T = acme.load('a', squeeze=True, sep=';')"
    assert upgrade(code, "--edit", "--yes").text == code
    assert "keep `';'`" in ollama.chats[1]["messages"][-2]["content"]
