"""The options that several commands share: how to read files, and by which rules."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from typing import Any

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.outputs import Target
from dedupsite.cli.common.terminal import has_piped_input
from dedupsite.dedup.scope import InvalidScope, Scope
from dedupsite.readers.formats import FORMATS
from dedupsite.readers.options import ReadOptions
from filters import InvalidRule
from filters.rules import PRESETS, SWITCHES, Rules
from similarity.keep import PREFERENCES

FILE_HELP = "a file or folder, or - for standard input; piped input needs none"
# The formats of a list of URLs, and of a list of objects. The first is the usual one.
URL_FORMATS = ("text", "csv", "jsonl", "xlsx", "parquet")
ROW_FORMATS = ("jsonl", "csv", "xlsx", "parquet")


def add_output_options(parser: ArgumentParser, formats: Sequence[str]) -> None:
    parser.set_defaults(output_formats=formats)
    group = parser.add_argument_group("output")
    group.add_argument(
        "-o", "--output", metavar="PATH", help="write to this file, in the format of its extension"
    )
    group.add_argument("--output-format", type=str.lower, metavar="NAME", help=", ".join(formats))


def given_target(arguments: Namespace, formats: Sequence[str]) -> Target:
    """Call it before any work, since it refuses all but these formats. The first is the usual."""
    path, named = None if arguments.output == "-" else arguments.output, arguments.output_format
    if path is None and named is None:
        return Target(None, formats[0])
    if path == "":
        raise CommandFailed("-o needs a file's name, or - for standard output")
    from dedupsite.cli.common.formats import check_not_a_terminal, chosen_format

    target = Target(path, chosen_format(path, named, formats))
    if path is None:
        check_not_a_terminal(target.format, sys.stdout.fileno())
    return target


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading, where the content leaves a doubt")
    group.add_argument(
        "--format", type=_input_format, choices=FORMATS, metavar="NAME", help=", ".join(FORMATS)
    )
    group.add_argument("--encoding", metavar="NAME", help="such as gb18030, big5 or windows-1252")
    group.add_argument(
        "--column", metavar="NAME", help="the URL's header, number from 1, or dotted JSON field"
    )
    group.add_argument("--base", metavar="URL", help="resolve relative URLs against this one")


def _input_format(name: str) -> str:
    if name in ("nginx", "apache"):
        raise ArgumentTypeError(f"it says how to read; to write {name}, use --output-format")
    return name


def reading_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(arguments.format, arguments.encoding, arguments.column, arguments.base)


def add_rule_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("rules")
    group.add_argument("--rules", metavar="PATH", help="a rules file, to which the others add")
    group.add_argument("--preset", choices=PRESETS, help="default: safe")
    group.add_argument(
        "--ignore",
        action="append",
        metavar="RULE[@HOST],...",
        help=f"also ignore any of: {', '.join(SWITCHES)}",
    )
    group.add_argument(
        "--ignore-param",
        action="append",
        metavar="NAME[@HOST[/PATH]],...",
        help="also ignore these parameters; * matches anything",
    )


def given_rules(arguments: Namespace) -> Rules | None:
    """Return the rules that the options spell out, or None if there were no such options."""
    if not (arguments.rules or arguments.preset or arguments.ignore or arguments.ignore_param):
        return None
    from filters import load_rules

    switches, parameters = (
        [item for value in values or () for item in value.split(",")]
        for values in (arguments.ignore, arguments.ignore_param)
    )
    try:
        rules = Rules.of(arguments.preset or "safe", switches, parameters)
        return rules.union(load_rules(arguments.rules)) if arguments.rules else rules
    except InvalidRule as error:
        raise CommandFailed(str(error)) from None


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= 10**9:
            raise ArgumentTypeError(f"must be from {least} to 1000000000")
        return int(text)

    return number


def add_prefer_option(parser: ArgumentParser, usual: str) -> None:
    parser.add_argument(
        "--prefer", choices=PREFERENCES, help=f"which URL to keep; default: {usual}"
    )


def add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", action="extend", default=[], metavar="FILE", help=FILE_HELP
    )
    parser.add_argument("--collection", metavar="NAME", help="in place of files")


def add_apply_option(parser: ArgumentParser, options: str) -> None:
    parser.add_argument(
        "--apply", action="store_true", help=f"with --collection: save {options} as its settings"
    )


def check_keep_options(arguments: Namespace) -> None:
    """For `similar` and `neardup`."""
    if arguments.report and not arguments.keep:
        raise CommandFailed("--report needs --keep: without it, nothing goes")
    if arguments.prefer and not arguments.keep and vars(arguments).get("by") != "page":
        raise CommandFailed("--prefer needs --keep or --by page")


def take_piped_input(arguments: Namespace) -> None:
    """With neither files nor a collection, read what is piped in."""
    if not arguments.files and arguments.collection is None and has_piped_input():
        arguments.files = ["-"]


def check_source(arguments: Namespace) -> None:
    """For a command that takes either files or a collection."""
    take_piped_input(arguments)
    if bool(arguments.files) == (arguments.collection is not None):
        raise CommandFailed("give either files or --collection")
    if not arguments.files:
        check_own_options(arguments)
    elif vars(arguments).get("apply"):
        raise CommandFailed("--apply needs --collection: of files, nothing is stored")
    given_scope(arguments)  # A wrong one must fail before anything is saved.


def check_own_options(arguments: Namespace) -> None:
    """For a command that was given a collection."""
    ruled = "rules" in arguments
    if reading_options(arguments) != ReadOptions() or (
        ruled and given_rules(arguments) is not None
    ):
        own = "rules and readings" if ruled else "readings"
        raise CommandFailed(f"a collection has its own {own}; leave those options out")


def add_shape_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("templates")
    group.add_argument(
        "--significant",
        action="append",
        metavar="NAME[@HOST[/PATH]],...",
        help="parameters whose values count as part of the path; * matches anything",
    )
    group.add_argument(
        "--slugs",
        type=at_least(0),
        metavar="N",
        help="any folder with more than N values is {slug}, whatever they look like; 0 for none",
    )
    group.add_argument("--languages", action=BooleanOptionalAction, help="/fr/ and /de/ are one")


def shape_settings(arguments: Namespace) -> dict[str, Any]:
    """Return the fields of ShapeOptions that were given."""
    from similarity.urls.shapes import checked_names

    settings: dict[str, Any] = {}
    if arguments.significant is not None:
        try:
            names = ",".join(arguments.significant).split(",")
            settings["significant"] = checked_names(filter(None, names))
        except ValueError as error:
            raise CommandFailed(str(error)) from None
    if arguments.slugs is not None:
        settings["slugs"] = arguments.slugs or None
    if arguments.languages is not None:
        settings["languages"] = arguments.languages
    return settings


def add_scope_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("scope; an option with a value can be repeated")
    for name, value, does in (
        ("domain", "NAME,...", "only this domain and its subdomains"),
        ("match", "GLOB", "only URLs or paths that match, such as '/blog/*' or '*login*'"),
        ("exclude", "GLOB", "no URLs or paths that match"),
        ("status", "CODE,...", "only responses such as 200, 3xx or 400-499"),
        ("type", "TYPE,...", "only responses such as text/html, image/* or pdf"),
    ):
        group.add_argument(f"--{name}", action="append", metavar=value, help=does)
    for name, does in (
        ("no-static", "no images, styles, scripts, fonts, media, documents or archives"),
        ("with-params", "only URLs with a query, and requests with a body"),
    ):
        group.add_argument(f"--{name}", action="store_true", help=does)


def given_scope(arguments: Namespace) -> Scope:
    try:
        return Scope.of(vars(arguments))
    except InvalidScope as error:
        raise CommandFailed(str(error)) from None
