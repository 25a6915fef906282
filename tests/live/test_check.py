"""A small, pinned part of the check's benchmarks, so that its accuracy cannot slip unseen."""

import sys
from collections import Counter

import pytest

from benchmarks import check_projects, check_recall, check_witness
from benchmarks.check_recall_places import KEYWORD
from benchmarks.check_setup import fresh_home, prepare_projects

pytestmark = [pytest.mark.live, pytest.mark.xdist_group("check")]

WITNESSES = ("click", "flask", "jinja2")  # The project's environment holds them.
PLACES = 40
LEAST_FLAGGED = 0.85
LEAST_WITNESSED_OK = 0.9


@pytest.fixture(scope="module")
def real_project(tmp_path_factory):
    [project] = prepare_projects(tmp_path_factory.mktemp("check"), "tuning", ["flask-sqlalchemy"])
    return project


@pytest.fixture(scope="module")
def variables():
    with fresh_home() as variables:
        yield variables


def test_a_working_project_has_no_false_finding(real_project, variables):
    counts = check_projects.measure(real_project, variables)
    assert counts["lines"] > 4000
    assert counts["false errors"] == counts["false warnings"] == counts["incomplete checks"] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="The probe needs SIGALRM.")
@pytest.mark.parametrize("package", WITNESSES)
def test_nothing_that_exists_is_an_error(real_project, variables, package):
    counts = check_witness.measure(real_project.root / ".venv", package, variables)
    assert counts["error"] == counts["unread"] == 0
    assert counts["ok"] > max(1000, LEAST_WITNESSED_OK * counts.total())


def test_invented_names_are_flagged_or_listed(real_project):
    outcomes = check_recall.measure([real_project], PLACES)
    counts = Counter(outcome for place, outcome in outcomes.items() if place.kind != KEYWORD)
    assert counts.total() == PLACES
    assert "neither" not in outcomes.values()
    assert counts["error"] + counts["warning"] >= LEAST_FLAGGED * PLACES, counts
