"""Runs the manual's own commands."""

import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest

from dedupsite.stack.mysql import PrivateMySQL
from dedupsite.stack.processes import Group
from dedupsite.stack.programs import find_program
from dedupsite.stack.sockets import socket_folder
from tests.support.commands import environment
from tests.support.manual import example
from tests.support.sample_site import fill, summary


@pytest.fixture
def follow(transactional_db, tmp_path, settings):
    settings.MEDIA_ROOT = tmp_path / "old" / "files"
    fill()

    def run(title, home, url=""):
        if url:
            (socket,) = parse_qs(urlsplit(url).query)["unix_socket"]
            (tmp_path / "client.cnf").write_text(f"[client]\nuser=root\nsocket={socket}\n")
        variables = environment(DEDUPSITE_HOME=str(home), FILES=str(home / "files"))
        script = example("deployment.md", f"# {title}\n")
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=variables, check=True)

    return run


@pytest.mark.server
def test_a_dump_restores_into_an_empty_server(follow, tmp_path, settings, summary_of):
    if not find_program("mariadb-dump"):
        pytest.skip("needs mariadb-dump")
    follow("Back up", tmp_path / "old", settings.DATABASE_URL)
    with socket_folder(tmp_path / "server") as sockets:
        (tmp_path / "server").mkdir(exist_ok=True)
        with Group(server := PrivateMySQL(tmp_path / "server", sockets)):
            follow("Restore", tmp_path / "new", server.url)
            restored = summary_of(DEDUPSITE_HOME=str(tmp_path / "new"), DATABASE_URL=server.url)
    assert restored == summary()


@pytest.mark.embedded
def test_a_copy_of_the_embedded_mode_is_a_data_folder(follow, tmp_path, settings, summary_of):
    (tmp_path / "old" / "dedupsite.sqlite3").symlink_to(settings.HOME / "dedupsite.sqlite3")
    follow("Back up the embedded mode", tmp_path / "old")
    assert summary_of(DEDUPSITE_HOME=str(tmp_path / "backup")) == summary()
