import pytest


@pytest.fixture(autouse=True)
def _committing_database(transactional_db):
    """Jobs commit, and close their connection after an error."""
