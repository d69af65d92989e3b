"""`dedupsite serve`."""

import os
import secrets
import signal
import time
from argparse import Namespace
from contextlib import nullcontext, suppress

from dedupsite.cli.django_setup import database
from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.terminal import say
from dedupsite.home import data_folder
from dedupsite.stack import services
from dedupsite.stack.processes import Group
from dedupsite.stack.programs import StackError
from dedupsite.stack.servers import private_servers

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(arguments: Namespace) -> None:
    for number in _STOP_SIGNALS:
        # nohup ignores SIGHUP on purpose.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        port = services.free_port(arguments.port)
        servers = private_servers(data_folder()) if arguments.stack else nullcontext(Group())
        with suppress(KeyboardInterrupt), servers as group, database():
            _serve(port, group)
    except StackError as error:
        raise CommandFailed(str(error)) from None


def _serve(port: int, servers: Group) -> None:
    from django.conf import settings
    from django.db import connection

    from dedupsite.jobs.mode import describe_mode

    _create_admin()
    mode = describe_mode()
    connection.close()
    # The children keep to these servers, even if a stack is started on this folder later.
    os.environ.update(DATABASE_URL=settings.DATABASE_URL, REDIS_URL=settings.REDIS_URL)
    workers = services.workers(bool(settings.REDIS_URL), settings.WORKERS)
    with Group(*workers, services.web_server(port)) as site:
        say(f"{mode}. Data is in {settings.HOME}")
        say(f"Serving at http://{services.HOST}:{port}/ (Ctrl-C stops it)")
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
