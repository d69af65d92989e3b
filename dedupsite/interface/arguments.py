"""Checks the functions' options, as the parser does a command's. All here raises Error."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from numbers import Integral
from typing import Any, TypedDict

from dedupsite.dedup.scope import SCOPE_OPTIONS, InvalidScope, Scope
from dedupsite.interface.errors import Error, blaming
from dedupsite.readers import ReadOptions, check_options
from filters import InvalidRule, load_rules
from filters.rules import Rules
from similarity.urls.shapes import ShapeOptions, checked_names

__all__ = ["Rules", "Scope"]

FilePath = str | os.PathLike[str]


class ReadingKeywords(TypedDict, total=False):
    """How to read the input, where its content leaves a doubt."""

    format: str | None
    encoding: str | None
    column: str | int | None
    base: str | None


def checked_reading(given: Mapping[str, Any]) -> ReadOptions:
    for name, value in given.items():
        if name not in ReadingKeywords.__annotations__:
            hint = "; it belongs in scope=" * (name in asdict(Scope()))
            raise Error(f"there is no option {name}={hint}")
        if not (isinstance(value, str | None) or (name == "column" and type(value) is int)):
            raise Error(f"{name} must be a string, not {value!r}")
    options = ReadOptions(**{name: str(v) for name, v in given.items() if v not in (None, "")})
    with blaming("the reading options"):
        check_options(options)
    return options


def checked_rules(given: object) -> Rules:
    if isinstance(given, str | os.PathLike):
        with blaming("rules", InvalidRule), blaming(f"the rules file {given}", OSError):
            return load_rules(given)
    if not isinstance(given, Rules | None):
        raise Error(f"rules must be Rules or the path of a rules file, not {given!r}")
    return given or Rules()


def checked_scope(given: object) -> Scope:
    """A Scope that was made directly has not been checked yet."""
    given = given.to_json() if isinstance(given, Scope) else {} if given is None else given
    if not isinstance(given, Mapping):
        raise Error(f"scope must be a dict such as {{'domain': 'example.com'}}, not {given!r}")
    is_switch = {field.name: field.default is False for field in SCOPE_OPTIONS}
    options: dict[str, object] = {}
    for name, value in given.items():
        check_choice("a key of scope", name, [*is_switch])
        if is_switch[name]:
            check_switches(**{name: value})
        options[name] = value if is_switch[name] else strings(name, value)
    with blaming("scope", InvalidScope):
        return Scope.of(options)


def checked_shapes(significant: object, slugs: object, languages: bool) -> ShapeOptions:
    check_switches(languages=languages)
    if slugs is not None and not (type(slugs) is int and slugs >= 0):
        raise Error(f"slugs must be a whole number from 0, not {slugs!r}")
    names = ",".join(strings("significant", significant)).split(",")
    with blaming("significant", ValueError):
        return ShapeOptions(checked_names(filter(None, names)), slugs or None, languages)


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise Error(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_switches(**switches: object) -> None:
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise Error(f"{name} must be True or False, not {value!r}")


def strings(name: str, given: object) -> list[str]:
    """A lone value stands for a list of one, and a whole number for its digits."""
    if given is None:
        return []
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    values = [*given] if isinstance(given, Iterable) and is_list else [given]
    if not all(isinstance(v, str | Integral) and not isinstance(v, bool) for v in values):
        raise Error(f"{name} must be a string or a list of them, not {given!r}")
    return [*map(str, values)]
