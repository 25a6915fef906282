import pytest

from tests.support.files import write

pytestmark = pytest.mark.live


def test_the_real_embedder_finds_a_passage_with_no_word_in_common(agent, project):
    write(project, {"a.md": "Staff get 25 days of paid leave.", "b.md": "Backups run nightly."})
    assert agent("index", "--yes", ".").code == 0
    found = agent("docs", "--local", "--json", "holiday allowance for employees").json
    assert [it["location"] for it in found] == ["a.md:1"]
