from uuid import uuid4

import pytest

from similarity import open_text_filter


@pytest.fixture(params=["memory", "disk", "redis"])
def store(request):
    return request.param


@pytest.fixture
def url(store, request, tmp_path):
    """That of a new filter. It has a query."""
    if store == "redis":
        return f"{request.getfixturevalue('redis').url}&name={uuid4().hex}"
    return "memory://?" if store == "memory" else f"disk://{tmp_path}/texts?"


@pytest.fixture
def seen(url):
    with open_text_filter(url) as opened:
        yield opened
