import pytest

from dedupsite.catalog.collections import get_or_create_collection
from tests.support.api import Caller


@pytest.fixture
def api(db, admin_user):
    """A superuser's caller, and an empty collection named c."""
    get_or_create_collection("c")
    return Caller(admin_user)
