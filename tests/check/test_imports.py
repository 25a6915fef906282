"""Imports that are not installed."""

import pytest

from tests.support.environments import install, publish
from tests.support.files import write
from tests.support.server import Reply

HELPER = {"crispy_forms/__init__.py": "", "crispy_forms/helper.py": "class FormHelper: ..."}


@pytest.fixture
def check(agent):
    return lambda text: agent("check", "-", stdin=text.encode())


def page(*blocks):
    """Each block is some prose and the code after it."""
    return "\n\n".join(f"{prose}\n\n```python\n{code}\n```" for prose, code in blocks)


def test_a_popular_provider_comes_before_a_namesake(check, registry):
    publish(registry, "django-crispy-forms", {"2.0": HELPER})
    publish(registry, "crispy-forms", {"2.0": HELPER})
    run = check("from crispy_forms.helper import FormHelper")
    assert (run.code, "`pip install django-crispy-forms`" in run.out) == (0, True)


def test_a_declared_dependency_is_found_by_its_files(check, registry, project):
    write(project, {"requirements.txt": "unrelated\nwidget-works==1.0"})
    publish(registry, "unrelated", {"1.0": {"unrelated.py": ""}})
    publish(registry, "widget-works", {"1.0": {"gadgetry.py": "a = 1"}, "2.0": {"other.py": ""}})
    run = check("from gadgetry import a, b")
    assert "`pip install widget-works`" in run.out
    assert "gadgetry.b is not in widget-works 1.0" in run.out
    assert "/simple/gadgetry/" not in registry.paths()


@pytest.mark.parametrize("files", [{"other.py": ""}, {"gadgetry.py": "unrelated = 1"}])
@pytest.mark.parametrize(
    "code", ["from gadgetry import spin", "import gadgetry.spin", "import gadgetry as g\ng.spin()"]
)
def test_a_mere_namesake_is_neither_read_nor_advised(check, registry, files, code):
    publish(registry, "gadgetry", {"1.0": files})
    run = check(code)
    assert (run.code, "pip install" in run.out) == (0, False)
    assert "no published package was found to provide gadgetry.spin" in run.out


def test_a_namesake_that_once_had_the_name_is_the_provider(check, registry):
    publish(registry, "gadgetry", {"1.0": {"gadgetry.py": "spin = 1"}, "2.0": {"gadgetry.py": ""}})
    assert "it left in 2.0" in check("from gadgetry import spin").out


def test_a_provider_that_cannot_be_confirmed_is_not_advised(check, registry):
    registry.add_pypi("gadgetry")
    run = check("import gadgetry")
    assert (run.code, "pip install" in run.out) == (3, False)


def test_a_failed_search_for_the_provider_proves_nothing(check, registry):
    registry.routes["/simple/django-crispy-forms/"] = Reply(status=403)
    assert check("import crispy_forms").code == 3


def test_what_an_installed_namespace_lacks_is_not_installed(check, site, registry):
    install(site, "protobuf", "5.0", {"google/protobuf/__init__.py": ""})
    publish(registry, "google-cloud-storage", {"1.0": {"google/cloud/storage/__init__.py": ""}})
    run = check("from google.cloud import storage")
    assert (run.code, "`pip install google-cloud-storage`" in run.out) == (0, True)


@pytest.mark.parametrize("module", ["invented_kit", "distutils"])
def test_an_import_in_a_function_is_an_error_only_in_an_answer(findings, module):
    code = f"def f():\n    import {module}"
    assert findings(code) == [(2, module, "warning")]
    assert findings(page(("Try:", code))) == [(5, module, "error")]
    assert (3, module, "error") in findings(f"{code}\nimport {module}")


def test_setuptools_provides_distutils(findings, site):
    install(site, "setuptools", "80.0", {"setuptools/__init__.py": ""})
    assert findings("import distutils.core") == []


@pytest.mark.parametrize(
    "change",
    [
        "import sys\nsys.path.insert(0, '..')",
        "import sys as system\nsystem.path += ['..']",
        "from sys import path\npath.append('..')",
        "import sys\nsys.path[:0] = ['..']",
        "import site\nsite.addsitedir('..')",
    ],
)
def test_a_changed_search_path_keeps_the_name_from_the_registry(agent, registry, change):
    run = agent("check", "--json", "-", stdin=f"{change}\nimport private_kit".encode())
    assert (run.code, run.json["findings"], registry.paths()) == (0, [], [])
    assert "private_kit" in [entry["name"] for entry in run.json["unchecked"]]


def test_local_and_guarded_names_are_not_asked_about_in_advance(check, registry, project):
    write(project, {"tools/own_kit.py": ""})
    check("import invented_kit, own_kit\ntry:\n    import maybe_kit\nexcept ImportError:\n    pass")
    assert {path.split("/")[2] for path in registry.paths()} == {"invented-kit"}


@pytest.mark.parametrize(
    "text",
    [
        "# see invented_kit.py\nimport invented_kit",
        "import sys\nprint(sys.path)\nimport invented_kit",
        page(("", "# invented_kit.py\nimport invented_kit")),
        page(("This uses `invented_kit.py`:", "import invented_kit")),
        page(("", "# see invented_kit.py\nx = 1"), ("", "import invented_kit")),
        page(("See invented_kit.py.\n\nFirst:", "x = 1"), ("", "import invented_kit")),
    ],
)
def test_a_mention_of_a_file_hides_nothing(findings, text):
    assert [finding[1:] for finding in findings(text)] == [("invented_kit", "error")]


@pytest.mark.parametrize(
    "definition",
    [
        ("", "# own_kit.py\nx = 1"),
        ("", "# File: own_kit/parts.py\nx = 1"),
        ("Save this as `own_kit.py`:", "x = 1"),
        ("### own_kit.py", "x = 1"),
    ],
)
def test_a_module_that_another_block_defines(findings, registry, definition):
    assert findings(page(definition, ("Then:", "import own_kit"))) == []
    assert registry.paths() == []
