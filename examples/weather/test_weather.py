import numpy as np
from readings import degree_hours, hourly
from stations import hops


def test_a_gap_has_no_reading():
    assert hourly("2026-05-01", [10, -999, 14]).count() == 2


def test_degree_hours():
    assert degree_hours(hourly("2026-05-01", [10, 12, 14])) == 24


def test_hops():
    assert hops(np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]), 0, 2) == 2
