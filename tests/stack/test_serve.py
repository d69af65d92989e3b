import re
import signal
import socket
import subprocess
from urllib.request import urlopen

import pytest

from dedupsite.stack.addresses import running_stack
from dedupsite.stack.programs import StackError, find_program, require_program
from dedupsite.stack.sockets import socket_folder
from tests.support.commands import dedupsite, wait_for


def descendants(pid):
    table = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], text=True)
    rows = [line.split(None, 2) for line in table.splitlines()]
    found = {}
    for _ in range(3):
        found |= {int(p): args for p, parent, args in rows if int(parent) in (pid, *found)}
    return found


def alive(pids):
    command = ["ps", "-o", "stat=", "-p", ",".join(map(str, pids))]
    states = subprocess.run(command, capture_output=True, text=True).stdout.split()
    return [state for state in states if not state.startswith("Z")]


@pytest.mark.slow
@pytest.mark.unforked
def test_the_password_is_shown_once_and_the_secret_key_is_kept(processes):
    first, address = processes.serve(DEDUPSITE_ADMIN_PASSWORD="")
    assert re.search("only once: [0-9a-f]{16}\n", processes.output(first))
    assert b".shares" in urlopen(f"{address}static/dedupsite/site.css").read()
    key = (processes.home / "secret-key").read_text()
    children = descendants(first.pid)
    first.send_signal(signal.SIGINT)
    assert first.wait(60) == 0
    assert not alive(children)

    second, _ = processes.serve(DEDUPSITE_ADMIN_PASSWORD="")
    assert not re.search("only once|Preparing", processes.output(second))
    assert (processes.home / "secret-key").read_text() == key


@pytest.mark.unforked
@pytest.mark.server
def test_the_stack_is_shared_with_commands_revives_and_stops_as_a_whole(processes):
    if not find_program("redis-server", "valkey-server"):
        pytest.skip("needs Redis")
    home = processes.home
    serve, _ = processes.serve("--stack")
    own = {"DEDUPSITE_HOME": str(home), "DATABASE_URL": ""}
    assert "another `serve --stack`" in dedupsite("serve", "--stack", "--port=0", **own).stderr

    for pid, command in descendants(serve.pid).items():
        if re.match(r"\S*(redis-server|mariadbd|mysqld)", command):
            subprocess.run(["kill", "-9", str(pid)], check=True)
    wait_for(lambda: processes.output(serve).count("starting it again") >= 2)
    words = ["dedup", "-", "--collection=c", "--background"]
    wait_for(lambda: dedupsite(*words, stdin="https://a.example/", **own).returncode == 0)
    wait_for(lambda: dedupsite("export", "c", **own).stdout == "https://a.example/\n")
    assert not (home / "dedupsite.sqlite3").exists()

    children = descendants(serve.pid)
    serve.terminate()
    assert serve.wait(90) == 0
    assert not alive(children)
    assert running_stack(home) == {}


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = dedupsite("serve", "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert "choose another with --port" in result.stderr


def test_a_missing_program_gets_the_line_that_installs_it():
    with pytest.raises(StackError, match="install some-package"):
        require_program(("no-such-server",), "some-package", "some-package")


def test_sockets_move_out_of_a_folder_whose_path_is_too_long(tmp_path):
    with socket_folder(tmp_path / ("x" * 100)) as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(str(folder / "mysql.sock"))
        assert folder.stat().st_mode & 0o777 == 0o700
