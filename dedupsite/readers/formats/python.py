"""Lists, tuples, sets and dictionaries as Python prints them. They are respelled as JSON."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from itertools import chain

from dedupsite.readers.batch import InputError
from dedupsite.readers.formats.json import read_json
from dedupsite.readers.formats.json_stream import too_deep
from dedupsite.readers.limits import MAX_DEPTH, MAX_RECORD_CHARS
from dedupsite.readers.parts import Part
from dedupsite.readers.records import Record
from filters.messages import gettext_noop

_STRING = r"""[bu]?(?:'(?:[^'\\\n]|\\.|(?!))*+'|"(?:[^"\\\n]|\\.|(?!))*+")"""
_TOKEN = re.compile(
    # pprint breaks a long string after a space.
    rf"""(?P<string>{_STRING}(?:(?<= ['"])\s*\n\s*{_STRING}|(?!))*+)|(?P<last>,(?=\s*+[\])}}]))"""
    rf"""|(?P<set>\{{(?=\s*+{_STRING}\s*+[,}}]))|#.*\n|\w+ ?= ?|\w+|[^\w'"]"""
)
_WORDS = {"True": "true", "False": "false", "None": "null", "nan": "null", "(": "[", ")": "]"}
_LOOK_AHEAD = 64 * 1024


def read_python(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return read_json(_as_json(chunks), part)


def _as_json(chunks: Iterator[str]) -> Iterator[str]:
    text, closers = "", list[str]()
    for chunk in chain(filter(None, chunks), [""]):
        text, at, pieces = text + chunk, 0, []
        while at < len(text) - _LOOK_AHEAD * bool(chunk) and (token := _TOKEN.match(text, at)):
            pieces.append(_respelled(token, closers))
            at = token.end()
        if len(text := text[at:]) > MAX_RECORD_CHARS * bool(chunk):
            raise InputError(gettext_noop("a quote is never closed"))
        yield "".join(pieces)


def _respelled(token: re.Match[str], closers: list[str]) -> str:
    word = token[0]
    if token["string"]:
        value = "".join(map(_value_of, re.findall(_STRING, word)))
        return json.dumps(value, ensure_ascii=False) + "\n" * word.count("\n")
    if token["last"]:
        return ""
    if word == "{":
        closers.append("]" if token["set"] else "}")
        if len(closers) > MAX_DEPTH:
            raise too_deep()
        return "[" if token["set"] else "{"
    if word == "}" and closers:
        return closers.pop()
    return "" if "=" in word and word[0] != "#" and len(word) > 1 else _WORDS.get(word, word)


def _value_of(literal: str) -> str:
    if "\\" not in literal:
        return literal.lstrip("bu")[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            value: str | bytes = ast.literal_eval(literal)
    except (SyntaxError, ValueError):
        raise InputError(gettext_noop("a string has an escape that Python does not know")) from None
    return value if isinstance(value, str) else value.decode(errors="surrogateescape")
