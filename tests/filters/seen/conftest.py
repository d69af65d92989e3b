import os
from functools import partial
from uuid import uuid4

import pytest

from filters import open_filter


@pytest.fixture
def mysql():
    """A connection, and the URL of a database that Django's tests leave alone."""
    import MySQLdb

    from filters.seen.mysql import _connection_options

    url = os.environ["TEST_DATABASE_URL"]
    with MySQLdb.connect(**_connection_options(url) | {"database": "", "autocommit": True}) as link:
        link.query("CREATE DATABASE IF NOT EXISTS filters")
        link.select_db("filters")
        yield link.cursor(), url.replace("/dedupsite?", "/filters?")


@pytest.fixture
def url(backend, request, tmp_path):
    """That of a new filter. The backend's name can end in options, as in `bdb?method=hash`."""
    kind, _, options = backend.partition("?")
    if kind == "bdb":
        pytest.importorskip("berkeleydb")
    if kind.startswith("redis"):
        start = request.getfixturevalue("redis").url.replace(
            "unix", kind.replace("redis", "unix"), 1
        )
    elif kind == "mysql":
        start = request.getfixturevalue("mysql")[1]
    else:
        local = {"memory": "memory://", "bloom": "bloom://", "file": f"bloom://{tmp_path}/seen"}
        return f"{local.get(kind, f'bdb://{tmp_path}/seen')}?{options}"
    return f"{start}&name={uuid4().hex}&{options}"


@pytest.fixture
def opened(url):
    return partial(open_filter, url)
