"""The subcommands and their options. Each is run by the module of its name."""

from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from ipaddress import ip_address
from typing import Any, NoReturn

from dedupsite.cli.common.options import add_reading_options, add_rule_options
from dedupsite.cli.common.terminal import say
from similarity.lsh.methods import DEFAULTS
from similarity.urls.shapes import KINDS

_FILE = "a file or folder, or - for standard input"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"{self.prog}: {message} (see --help)")
        self.exit(2)


def _serve(parser: ArgumentParser) -> None:
    """run the site and its workers"""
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


def _move(parser: ArgumentParser) -> None:
    """copy the embedded mode's data into an empty MySQL or MariaDB database"""
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="default: the data folder")
    parser.add_argument(
        "--stack", action="store_true", help="into the private stack, in place of DATABASE_URL"
    )


def _dedup(parser: ArgumentParser) -> None:
    """print the new URLs as written, in input order"""
    parser.add_argument("files", nargs="+", metavar="FILE", help=_FILE)
    parser.add_argument(
        "--collection", metavar="NAME", help="check against this collection, and add to it"
    )
    parser.add_argument(
        "--filter", metavar="URL", help="check against this seen-filter, such as bloom:///tmp/seen"
    )
    parser.add_argument("--background", action="store_true", help="only queue the import")
    parser.add_argument(
        "--report", metavar="PATH", help="write what became of each record, as JSON Lines"
    )
    add_reading_options(parser)
    add_rule_options(parser)


def _similar(parser: ArgumentParser) -> None:
    """print clusters of similar URLs as JSON Lines, or the list thinned by them"""
    parser.add_argument("files", nargs="*", metavar="FILE", help=_FILE)
    parser.add_argument(
        "--collection", metavar="NAME", help="in place of files; it saves --significant and --slugs"
    )
    parser.add_argument("--by", choices=KINDS, default="params", help="default: params")
    parser.add_argument(
        "--significant",
        action="append",
        metavar="NAME[@HOST[/PATH]],...",
        help="parameters whose values count as part of the path; * matches anything",
    )
    parser.add_argument(
        "--slugs",
        type=_at_least(0),
        metavar="N",
        help="in a template, a position with more than N values is {slug}; 0 for none",
    )
    parser.add_argument(
        "--keep",
        type=_at_least(1),
        metavar="N",
        help="print the unclustered URLs, and N from each cluster",
    )
    parser.add_argument("--report", metavar="PATH", help="with --keep: write what went, and why")
    add_reading_options(parser)
    add_rule_options(parser)


def _neardup(parser: ArgumentParser) -> None:
    """print clusters of near-duplicate documents as JSON Lines, or the records thinned by them"""
    parser.add_argument(
        "files",
        nargs="*",
        action="extend",
        default=[],
        metavar="FILE",
        help=_FILE,
    )
    parser.add_argument(
        "--collection", metavar="NAME", help="in place of files; it saves --method and --threshold"
    )
    parser.add_argument("--method", choices=DEFAULTS, help="default: combined")
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="T",
        help="the least similarity (0.5), or for simhash the most differing bits (3)",
    )
    parser.add_argument(
        "--keep",
        nargs="?",
        const="1",
        action=_CountOrFile,
        metavar="N",
        help="print the unclustered records, and one (or N) from each cluster",
    )
    parser.add_argument("--report", metavar="PATH", help="with --keep: write what went, and why")
    add_reading_options(parser)


def _suggest(parser: ArgumentParser) -> None:
    """print the rules that crawled pages bear out, as JSON Lines"""
    parser.add_argument("files", nargs="+", metavar="FILE", help=_FILE)
    parser.add_argument("--save", metavar="PATH", help="write the verified ones as a rules file")
    add_reading_options(parser)
    add_rule_options(parser)


class _CountOrFile(Action):
    """For an option whose number can be left out, so that the next word may be a file."""

    def __call__(
        self, parser: ArgumentParser, arguments: Namespace, word: Any, option: str | None = None
    ) -> None:
        try:
            setattr(arguments, self.dest, _at_least(1)(word))
        except ArgumentTypeError as error:
            raise ArgumentError(self, str(error)) from None
        except ValueError:
            setattr(arguments, self.dest, 1)
            arguments.files = [*arguments.files, word]


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= 10**9:
            raise ArgumentTypeError(f"must be from {least} to 1000000000")
        return int(text)

    return number


def _export(parser: ArgumentParser) -> None:
    """print a collection's kept URLs, or its other records"""
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "--what",
        choices=["kept", "documents", "dropped", "duplicates", "rejections", "report"],
        default="kept",
    )
    parser.add_argument("--format", choices=["text", "csv", "jsonl", "xlsx"], default="text")
    parser.add_argument("--upload", help="only this upload, by number or file name")


def _rules(parser: ArgumentParser) -> None:
    """print a collection's rules, or preview or apply others in their place"""
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--apply", action="store_true", help="make the change, not a preview")
    add_rule_options(parser)


def _remove(parser: ArgumentParser) -> None:
    """take an upload out of a collection, as if it had never come"""
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("upload", metavar="UPLOAD", help="its number or file name")


def _forget(parser: ArgumentParser) -> None:
    """make URLs count as new the next time they come"""
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("urls", nargs="+", metavar="URL")


def _stats(parser: ArgumentParser) -> None:
    """print a collection's totals as JSON"""
    parser.add_argument("name", metavar="NAME")


def _token(parser: ArgumentParser) -> None:
    """create, list or revoke tokens for the HTTP API"""
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    create = actions.add_parser("create", help="print a new token", allow_abbrev=False)
    create.add_argument("user", metavar="USER")
    create.add_argument("--name", default="", help="what the token is for")
    actions.add_parser("list", help="print each token's number, user and name as JSON Lines")
    actions.add_parser("revoke", help="end a token").add_argument("id", type=int, metavar="ID")


def _work(parser: ArgumentParser) -> None:
    """run jobs with the built-in runner"""
    parser.add_argument("--until-idle", action="store_true", help="end when no job is unfinished")


COMMANDS: dict[str, Callable[[ArgumentParser], None]] = {
    add.__name__.removeprefix("_"): add
    for add in (
        _serve,
        _move,
        _dedup,
        _similar,
        _neardup,
        _suggest,
        _export,
        _stats,
        _rules,
        _remove,
        _forget,
        _token,
        _work,
    )
}


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="dedupsite",
        description="Remove duplicate URLs, and say why each one went.",
        epilog="Django's own commands work too: `dedupsite help` lists them.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add in COMMANDS.items():
        # Abbreviations would stop working whenever an option is added.
        add(
            commands.add_parser(name, help=add.__doc__, description=add.__doc__, allow_abbrev=False)
        )
    return parser
