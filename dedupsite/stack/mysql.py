"""A private MariaDB or MySQL server."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from dedupsite.stack.processes import Child
from dedupsite.stack.programs import StackError, require_program
from dedupsite.stack.sockets import answers

_LEAST_CACHE_MB = 32
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def server_program() -> str:
    if chosen := os.environ.get("DEDUPSITE_MYSQLD"):
        if found := shutil.which(chosen):
            return found
        raise StackError(f"DEDUPSITE_MYSQLD names {chosen}, which is not a program")
    return require_program(("mariadbd", "mysqld"), "mariadb-server", "mariadb")


def cache_megabytes() -> int:
    """Return the most that the server may cache: by default, a quarter of the memory."""
    if chosen := os.environ.get("DEDUPSITE_DATABASE_CACHE_MB"):
        if not (chosen.isascii() and chosen.isdigit() and int(chosen) >= _LEAST_CACHE_MB):
            raise StackError(
                f"DEDUPSITE_DATABASE_CACHE_MB must be a whole number from {_LEAST_CACHE_MB} up, "
                f"not {chosen!r}"
            )
        return int(chosen)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # There is no container, or it says "max".
        memory = min(memory, int(_CONTAINER_LIMIT.read_text()))
    return max(_LEAST_CACHE_MB, memory // 4 // 2**20)


class PrivateMySQL(Child):
    """Keeps its data under `folder`, and listens only on a socket in `sockets`."""

    def __init__(self, folder: Path, sockets: Path) -> None:
        self._program = server_program()
        version = subprocess.run([self._program, "--version"], capture_output=True, text=True)
        self._mariadb = "MariaDB" in version.stdout
        self._folder = folder
        self._data = folder / ("mariadb" if self._mariadb else "mysql")
        # A server that starts deletes all temporary tables in its folder, another server's too.
        self._options = ["--no-defaults", f"--tmpdir={sockets}"]
        self._options += ["--user=root"] if os.geteuid() == 0 else []
        socket = sockets / "mysql.sock"
        self.url = f"mysql://root@localhost/dedupsite?unix_socket={quote(str(socket))}"
        command = [
            self._program,
            *self._options,
            f"--datadir={self._data}",
            f"--socket={socket}",
            f"--init-file={folder / 'start.sql'}",
            "--skip-networking",
            "--character-set-server=utf8mb4",
            f"--innodb-buffer-pool-size={cache_megabytes()}M",
            # Each time the log comes round, every changed page of the indexes is written again.
            *(
                ["--innodb-log-file-size=1G"]
                if self._mariadb
                else ["--mysqlx=OFF", "--skip-log-bin", "--loose-innodb-redo-log-capacity=1G"]
            ),
        ]
        name = "MariaDB" if self._mariadb else "MySQL"
        super().__init__(
            name, command, log=folder / "mysql.log", ready=lambda: answers(socket), grace=120
        )

    def start(self) -> None:
        if not self._data.exists():
            self._initialise()
        (self._folder / "start.sql").write_text("CREATE DATABASE IF NOT EXISTS dedupsite;\n")
        super().start()

    def _initialise(self) -> None:
        other = self._folder / ("mysql" if self._mariadb else "mariadb")
        if other.exists():
            raise StackError(
                f"{other} holds the data of another kind of server than {self.name}; "
                "set DEDUPSITE_MYSQLD to the program that made it"
            )
        # Built aside and then renamed, so that an interrupted first start leaves nothing half made.
        draft = self._data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        if self._mariadb:
            program = require_program(("mariadb-install-db",), "mariadb-server", "mariadb")
            options = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        else:
            program, options = self._program, ["--initialize-insecure"]
        log = self._folder / "mysql.log"
        with TemporaryDirectory(dir="/tmp") as plain, log.open("ab") as output:
            # MariaDB's script cannot take a path with a space, as macOS's data folder has.
            (link := Path(plain) / "link").symlink_to(self._folder)
            datadir = f"--datadir={link / draft.name}"
            command = [program, *self._options, datadir, *options]
            if subprocess.run(command, stdout=output, stderr=output).returncode:
                raise StackError(f"{self.name} could not create its data folder (see {log})")
        draft.rename(self._data)
