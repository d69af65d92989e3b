from contextlib import closing

import pytest

from dedupsite.stack import mysql
from dedupsite.stack.processes import Group
from dedupsite.stack.programs import StackError
from dedupsite.stack.sockets import socket_folder


@pytest.fixture
def container_limit(monkeypatch, tmp_path):
    """The machine has 8 GB."""
    monkeypatch.setattr(mysql.os, "sysconf", {"SC_PHYS_PAGES": 2**21, "SC_PAGE_SIZE": 2**12}.get)
    monkeypatch.setattr(mysql, "_CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    return limit


@pytest.mark.parametrize(
    ("limit", "expected"), [(None, 2048), ("max", 2048), (2**40, 2048), (2**30, 256), (2**26, 32)]
)
def test_the_cache_is_a_quarter_of_the_memory_that_may_be_used(container_limit, limit, expected):
    if limit:
        container_limit.write_text(f"{limit}\n")
    assert mysql.cache_megabytes() == expected


@pytest.mark.parametrize("value", ["31", "-64", "1G", "64.5", "６４"])
def test_a_bad_size_is_refused_by_name(monkeypatch, value):
    monkeypatch.setenv("DEDUPSITE_DATABASE_CACHE_MB", value)
    with pytest.raises(StackError, match=f"DEDUPSITE_DATABASE_CACHE_MB .* not '{value}'"):
        mysql.cache_megabytes()


@pytest.mark.server
def test_the_server_takes_the_chosen_size(monkeypatch, tmp_path):
    driver = pytest.importorskip("MySQLdb")
    monkeypatch.setenv("DEDUPSITE_DATABASE_CACHE_MB", "256")
    with (
        socket_folder(tmp_path) as sockets,
        Group(mysql.PrivateMySQL(tmp_path, sockets)),
        closing(driver.connect(user="root", unix_socket=str(sockets / "mysql.sock"))) as server,
    ):
        (cursor := server.cursor()).execute("SELECT @@innodb_buffer_pool_size")
        assert cursor.fetchone() == (256 * 2**20,)
