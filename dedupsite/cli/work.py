"""`dedupsite work`."""

from argparse import Namespace
from contextlib import suppress

from dedupsite.cli.common.django_setup import database


def run(arguments: Namespace) -> None:
    with database():
        from dedupsite.jobs.workers.runner import work_forever, work_until_idle

        if arguments.until_idle:
            work_until_idle()
        else:
            with suppress(KeyboardInterrupt):
                work_forever()
