"""`dedupsite serve`."""

import os
import secrets
import signal
import time
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from io import StringIO
from ipaddress import ip_address

from dedupsite.cli.common.django_setup import database
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.terminal import say
from dedupsite.home import data_folder
from dedupsite.stack import services
from dedupsite.stack.processes import Group
from dedupsite.stack.programs import StackError
from dedupsite.stack.servers import private_servers

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--stack", action="store_true", help="also start a private MariaDB or MySQL, and Redis"
    )
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    parser.add_argument(
        "--host", type=ip_address, default="127.0.0.1", metavar="IP", help="default: 127.0.0.1"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        choices=["web", "celery", "beat", "rq"],
        help="run only these parts, and apply no migration",
    )


def run(arguments: Namespace) -> None:
    for number in _STOP_SIGNALS:
        # nohup ignores SIGHUP on purpose.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    only, host = arguments.only, str(arguments.host)
    try:
        port = services.free_port(host, arguments.port) if not only or "web" in only else None
        servers = private_servers(data_folder()) if arguments.stack else nullcontext(Group())
        # Parts of a site run on several machines, where no file lock keeps migrations apart.
        with suppress(KeyboardInterrupt), servers as group, database(migrate=not only):
            _serve(host, port, only, group)
    except StackError as error:
        raise CommandFailed(str(error)) from None


def _serve(host: str, port: int | None, only: list[str], servers: Group) -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection

    from dedupsite.jobs.monitoring.mode import describe_mode

    call_command("check", stdout=StringIO())
    parts = services.workers(bool(settings.REDIS_URL), settings.WORKERS)
    if port is not None:
        parts["web"] = services.web_server(host, port)
        _create_admin()
    if missing := [name for name in only if name not in parts]:
        raise CommandFailed(f"--only {missing[0]} needs REDIS_URL; without Redis, run `work`")
    mode = describe_mode()
    connection.close()
    # The children keep to these servers, even if a stack is started on this folder later.
    os.environ.update(DATABASE_URL=settings.DATABASE_URL, REDIS_URL=settings.REDIS_URL)
    with Group(*(part for name, part in parts.items() if not only or name in only)) as site:
        say(f"{mode}. Data is in {settings.HOME}")
        if port is None:
            say(f"Running {', '.join(only)} (Ctrl-C stops it)")
        else:
            say(f"Serving at http://{services.authority(host, port)}/ (Ctrl-C stops it)")
        while True:
            time.sleep(0.5)
            servers.revive()
            site.revive()


def _create_admin() -> None:
    from django.contrib.auth.models import User
    from django.db.models import Q

    if User.objects.filter(Q(username="admin") | Q(is_superuser=True)).exists():
        return
    chosen = os.environ.get("DEDUPSITE_ADMIN_PASSWORD")
    password = chosen or secrets.token_hex(8)
    User.objects.create_superuser("admin", password=password)
    if chosen:
        say("Created the user admin, with the password in DEDUPSITE_ADMIN_PASSWORD.")
    else:
        say(f"Sign in as admin, with this password, which is shown only once: {password}")


def _stop(*_: object) -> None:
    # A second signal must not cut short the shutdown, which would leave servers running.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
