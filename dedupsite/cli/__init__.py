"""The `dedupsite` command. Each subcommand imports only what it needs, so `dedup` starts fast."""

import signal
import sys
from importlib import import_module
from typing import NoReturn

from dedupsite.cli.arguments import COMMANDS, build_parser
from dedupsite.cli.common.errors import CommandFailed, Stopped
from dedupsite.cli.common.terminal import checked_stdout, say

_BY_SIGNAL = 128  # As shells report it, with the signal's number added.


def main(argv: list[str] | None = None) -> int:
    """Return 0 only if every output was written whole."""
    try:
        with checked_stdout():
            _run(sys.argv[1:] if argv is None else argv)
    except BrokenPipeError:  # The reader has had enough, as `| head` does.
        return _BY_SIGNAL + signal.SIGPIPE
    except CommandFailed as error:
        return _fail(str(error), error.status)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Stopped as stop:
        return _BY_SIGNAL + stop.signal_number
    except KeyboardInterrupt:
        return _BY_SIGNAL + signal.SIGINT
    return 0


def _run(words: list[str]) -> None:
    if words and words[0] not in COMMANDS and not words[0].startswith("-"):
        from dedupsite.cli.common.django_setup import run_django_command

        run_django_command(words)
        return
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP on purpose.
            signal.signal(number, _stop)
    arguments = build_parser().parse_args(words or ["serve"])
    import_module(f"dedupsite.cli.{arguments.command}").run(arguments)


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)


def _fail(cause: str, status: int = CommandFailed.status) -> int:
    say(f"dedupsite: {' '.join(cause.split())}")
    return status
