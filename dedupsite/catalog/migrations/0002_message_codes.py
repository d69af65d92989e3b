"""Turns stored English sentences into codes and values, so that pages can go on translating them.

A sentence that fits no code stays as it is, and is shown in English.
"""

import json
import re
from functools import cache
from gettext import GNUTranslations
from importlib.resources import files
from typing import Any

from django.db import migrations

_GAP = re.compile(r"\{([\w-]+)\}")
_NEXT_CAUSE = re.compile(r"; (?=[A-Z]|[^;:]+ was not imported: )")
# Sentences quote users' text, which must not be able to make the matching long or deep.
_MAX_CHARACTERS, _MAX_DEPTH = 2000, 6


@cache
def _phrases() -> set[object]:
    with files("dedupsite").joinpath("locale/zh_Hans/LC_MESSAGES/django.mo").open("rb") as file:
        return set(vars(GNUTranslations(file))["_catalog"])


@cache
def _codes() -> list[tuple[str, re.Pattern[str]]]:
    """The most particular come first: those that start with words, and of those the wordiest."""
    codes = {phrase for phrase in _phrases() if isinstance(phrase, str) and _GAP.search(phrase)}
    ranked = sorted(codes, key=lambda c: (bool(re.match(r"\{\w", c)), -len(_GAP.sub("", c)), c))
    return [(code, _pattern(code)) for code in ranked]


def _pattern(code: str) -> re.Pattern[str]:
    pieces = _GAP.split(code)
    for n, piece in enumerate(pieces):
        # A hint is optional and follows with no space, so it is known by how it begins.
        value = r"(?:[,;] .*?| \(.*?)?" if piece == "hint" else ".*?"
        is_value = n % 2 and not piece.startswith("--")
        pieces[n] = f"(?P<{piece}>{value})" if is_value else re.escape(piece)
    return re.compile("".join(pieces), re.DOTALL)


def coded(sentence: str, depth: int = 0) -> Any:
    if sentence in _phrases() or len(sentence) > _MAX_CHARACTERS or depth >= _MAX_DEPTH:
        return sentence
    for code, pattern in _codes():
        if match := pattern.fullmatch(sentence):
            values = _coded_values(match.groupdict(), depth + 1)
            if code == "{name}: {cause}" and not (
                isinstance(values["cause"], dict) or values["cause"] in _phrases()
            ):
                break
            return {"code": code, "values": values}
    return sentence


def _coded_values(values: dict[str, Any], depth: int) -> dict[str, Any]:
    ours = {
        n: coded(str(v), depth) for n, v in values.items() if v and n in ("cause", "hint", "what")
    }
    if "causes" in values:
        ours["causes"] = [coded(cause, depth) for cause in _NEXT_CAUSE.split(values["causes"])]
    return values | ours


def code_messages(apps: Any, schema_editor: Any) -> None:
    jobs, uploads = (
        apps.get_model(name).objects.using(schema_editor.connection.alias)
        for name in ("jobs.Job", "catalog.Upload")
    )
    for pk, sentence in list(jobs.exclude(message="").values_list("pk", "message")):
        if isinstance(message := coded(sentence), dict):
            jobs.filter(pk=pk).update(message=json.dumps(message))
    for pk, position in jobs.filter(position__has_key="said").values_list("pk", "position"):
        position["said"] = [
            [
                {
                    "code": re.sub(r"%\((\w+)\)[sd]", r"{\1}", phrase),
                    "values": _coded_values(values, 0),
                },
                problem,
            ]
            for phrase, values, problem in position["said"]
        ]
        jobs.filter(pk=pk).update(position=position)
    for pk, reading in uploads.filter(reading__warnings__0__isnull=False).values_list(
        "pk", "reading"
    ):
        uploads.filter(pk=pk).update(
            reading=reading | {"warnings": list(map(coded, reading["warnings"]))}
        )


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial"), ("jobs", "0003_message_field")]

    operations = [migrations.RunPython(code_messages)]
