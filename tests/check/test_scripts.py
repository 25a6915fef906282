"""A script with a PEP 723 block is judged by its own requirements. acme 2.0 is installed."""

import pytest

from tests.support.environments import publish
from tests.support.files import write

USES = "import acme\nacme.vanished(), acme.isin(1, 2)\n"  # one is only in 1.0, and one only in 2.0


def script(metadata, code=USES):
    lines = ["/// script", *metadata.split("\n"), "///"]
    return "#!/usr/bin/env python\n" + "".join(f"# {line}".rstrip() + "\n" for line in lines) + code


@pytest.fixture
def report(agent, project):
    def check(text, *flags):
        write(project, {"a.py": text.encode(), "other.py": "import acme\nacme.isin(1, 2)"})
        run = agent("check", "--json", ".", *flags)
        return run.code, [finding["name"] for finding in run.json["findings"]]

    return check


@pytest.mark.parametrize(
    "text",
    [
        script('dependencies = ["acme==1.0"]'),
        script('dependencies = [\n  "Acme[fast] < 2",  # old\n\n]').replace("\n", "\r\n"),
        script("""dependencies = ["acme>=2; os_name == 'java'", "acme<2; os_name != 'java'"]"""),
    ],
)
def test_its_pin_replaces_the_installed_version_for_it_alone(report, text):
    assert report(text) == report(text) == (1, ["acme.isin"])


def test_a_range_means_the_newest_release_that_fits(report, registry):
    publish(registry, "acme", {"3.0": {"acme.py": "def vanished(): ..."}})
    assert report(script('dependencies = ["acme>=2"]')) == (1, ["acme.isin"])


def test_a_listed_package_need_not_be_installed(report, registry):
    publish(registry, "kit", {"1.0": {"kit.py": "old = 1"}, "2.0": {"kit.py": ""}})
    assert report(script('dependencies = ["kit==1.0"]', "import kit\nkit.old"), "--strict") == (
        0,
        [],
    )


def test_the_users_own_choice_goes_first(report):
    found = report(script('dependencies = ["acme==1.0"]'), "--with", "acme==2.0")
    assert found == (1, ["acme.vanished"])


@pytest.mark.parametrize(("requires", "names"), [(">=3.9", ["copy.replace"]), (">=3.13", [])])
def test_its_python_is_one_that_it_allows(report, requires, names):
    text = script(f'requires-python = "{requires}"', "import copy\ncopy.replace")
    assert report(text)[1] == names


@pytest.mark.parametrize(
    "metadata",
    [
        'dependencies = ["acme @ file:///wheels/acme.whl"]',
        'dependencies = ["acme"]\n[tool.uv.sources]\nacme = { path = "../acme" }',
        'dependencies = ["acme"]\n[[tool.uv.index]]\nname = "ours"',
    ],
)
def test_a_package_from_elsewhere_is_unchecked_and_stays_private(report, registry, metadata):
    assert (report(script(metadata)), registry.paths()) == ((0, []), [])


def test_a_pin_that_does_not_exist_is_the_only_error(report):
    assert report(script('dependencies = ["acme==9"]')) == (1, ["acme"])


def test_a_pin_that_cannot_be_fetched_makes_the_check_incomplete(report):
    assert report(script('dependencies = ["acme==1.0"]'), "--offline") == (3, [])


@pytest.mark.parametrize(
    "metadata", ["dependencies = [", "dependencies = 1", 'dependencies = ["=="]']
)
def test_a_broken_block_makes_the_check_incomplete(report, metadata):
    assert report(script(metadata, "")) == (3, [])
