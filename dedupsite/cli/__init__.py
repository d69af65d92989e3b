"""The `dedupsite` command. Each subcommand imports only what it needs, so `dedup` starts fast."""

import gc
import signal
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from typing import NoReturn

from dedupsite import __version__
from dedupsite.cli.common.errors import CommandFailed, Stopped
from dedupsite.cli.common.terminal import checked_stdout, say, showing_progress
from filters.lazy import loading

# Each is the module of its name, which has `add_arguments` and `run`.
COMMANDS = {
    "serve": "run the site and its workers",
    "move": "copy the embedded mode's data into an empty MySQL or MariaDB database",
    "clean": "print one URL for each page or endpoint, as written and in input order",
    "documents": "print each content page once, with its main text, as JSON Lines",
    "dedup": "print the new URLs as written, in input order",
    "similar": "print clusters of similar URLs as JSON Lines, or the list thinned by them",
    "neardup": "print clusters of near-duplicate documents as JSON Lines, or the thinned records",
    "compare": "print what was added, is gone, has changed or has moved between two crawls",
    "redirects": "print a redirect map for a crawl's copies, or from an old site to a new one",
    "traps": "print endless calendars and other traps for crawlers, as JSON Lines",
    "suggest": "print the rules that crawled pages bear out, as JSON Lines",
    "export": "print a collection's clean list, or its other records",
    "stats": "print a collection's totals as JSON",
    "rules": "print a collection's rules, or preview or apply others in their place",
    "remove": "take an upload out of a collection, as if it had never come",
    "forget": "make URLs count as new the next time they come",
    "token": "create, list or revoke tokens for the HTTP API",
    "work": "run jobs with the built-in runner",
}
_BY_SIGNAL = 128  # As shells report it, with the signal's number added.


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{self.prog}: {message} (see --help)")
        self.exit(2)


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
    finally:
        gc.freeze()  # At its exit, Python would search all that is left for cycles.
    return 0


def _run(words: list[str]) -> None:
    if words and words[0] not in COMMANDS and not words[0].startswith("-"):
        from dedupsite.cli.common.django_setup import run_django_command

        run_django_command(words)
        return
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP on purpose.
            signal.signal(number, _stop)
    with loading():
        arguments = _parser_for(words or ["serve"]).parse_args(words or ["serve"])
    try:
        with showing_progress():
            arguments.run(arguments)
    except CommandFailed as error:
        if hint := _output_format_hint(arguments, str(error)):
            raise CommandFailed(f"{error}. {hint}") from None
        raise


def _output_format_hint(arguments: Namespace, cause: str) -> str:
    """In many other tools, `--format` is that of the output."""
    named, writable = (vars(arguments).get(name) for name in ("format", "output_formats"))
    if "--format" not in cause or named not in (writable or ()) or arguments.output_format:
        return ""
    return f"--format says how to read; to write {named}, use --output-format {named}"


def _parser_for(words: list[str]) -> ArgumentParser:
    parser = _Parser(
        prog="dedupsite",
        description="Remove duplicate URLs, and say why each one went.",
        epilog="Django's own commands work too: `dedupsite help` lists them.",
    )
    parser.add_argument("--version", action="version", version=f"dedupsite {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    given = next((word for word in words if not word.startswith("-")), None)
    for name, does in COMMANDS.items():
        if words[0] in COMMANDS and name != given:
            continue  # It is only for the list in --help.
        # Abbreviations would stop working whenever an option is added.
        own = commands.add_parser(name, help=does, description=does, allow_abbrev=False)
        if name == given:
            module = import_module(f"dedupsite.cli.{name}")
            module.add_arguments(own)
            own.set_defaults(run=module.run)
    return parser


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)


def _fail(cause: str, status: int = CommandFailed.status) -> int:
    say(f"dedupsite: {' '.join(cause.split())}")
    return status
