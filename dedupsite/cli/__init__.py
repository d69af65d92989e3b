"""The `dedupsite` command. Each subcommand imports only what it needs, so `dedup` starts fast."""

import os
import sys
from importlib import import_module

from dedupsite.cli.arguments import COMMANDS, build_parser
from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.terminal import say


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    try:
        if words and words[0] not in COMMANDS and not words[0].startswith("-"):
            from dedupsite.cli.django_setup import run_django_command

            run_django_command(words)
        else:
            arguments = build_parser().parse_args(words or ["serve"])
            import_module(f"dedupsite.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as `| head` does. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CommandFailed as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(cause: str) -> int:
    say(f"dedupsite: {' '.join(cause.split())}")
    return 1
