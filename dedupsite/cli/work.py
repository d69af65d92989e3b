"""`dedupsite work`."""

import signal
from argparse import Namespace
from contextlib import suppress

from dedupsite.cli.django_setup import database


def run(arguments: Namespace) -> None:
    # As an exception, SIGTERM lets the job in hand be given back at once.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with database():
        from dedupsite.jobs.runner import work_forever, work_until_idle

        if arguments.until_idle:
            work_until_idle()
        else:
            with suppress(KeyboardInterrupt):
                work_forever()
