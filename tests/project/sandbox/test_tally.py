import pytest

from agentcli.project.sandbox.tally import tally_of


@pytest.mark.parametrize(
    "output",
    [
        "..s.  [100%]\n=== 3 passed, 1 skipped, 2 warnings in 0.02s ===",
        "tests/test_a.py .x   [ 50%]\n..     [100%]",
        "Ran 4 tests in 0.001s\n\nOK (skipped=1)",
        "Test Suites: 1 passed, 1 total\nTests:       1 skipped, 3 passed, 4 total",
        " Test Files  1 passed (1)\n      Tests  3 passed | 1 skipped (4)",
        "  3 passing (5ms)\n  1 pending",
        "# tests 4\n# pass 3\n# fail 0\n# skipped 1\n# todo 0",
        "test result: ok. 3 passed; 0 failed; 1 ignored; 0 measured\n"
        "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured",
    ],
)
def test_each_runners_summary_is_read(output):
    assert tally_of(output) == (3, 0, 1)


def test_other_output_has_no_tally():
    assert tally_of("imported 5 rows, 0 skipped") is None
