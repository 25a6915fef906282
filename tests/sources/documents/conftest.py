import pytest

from tests.support.documents import MEANINGS, embedding_model
from tests.support.files import write


@pytest.fixture
def model(settings, tmp_path):
    """Puts an embedding model in use. Calling it puts another in its place."""

    def use(meanings=MEANINGS):
        write(tmp_path / "model", embedding_model(meanings))

    use()
    settings(f"[documents]\nmodel = '{tmp_path / 'model'}'")
    return use


@pytest.fixture
def keywords_only(settings):
    settings('[documents]\nmodel = "off"')


@pytest.fixture
def places(agent):
    def search(query):
        return [it["location"] for it in agent("docs", "--local", "--json", "--", query).json]

    return search
