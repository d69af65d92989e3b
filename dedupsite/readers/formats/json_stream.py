"""Walks a JSON document of any size, and has the json module decode one value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dedupsite.readers.batch import InputError
from dedupsite.readers.fields.document_columns import document_role
from dedupsite.readers.limits import MAX_DEPTH, MAX_DOCUMENT_RECORD_CHARS, MAX_RECORD_CHARS, MIB
from filters.messages import Message, gettext_noop

# Stands in for a value that is too large to hold.
OVERSIZED: Any = type("Oversized", (), {"__repr__": lambda self: "…"})()
# Pasted JSON may come in a Markdown fence, or under a comment.
_SPACE = re.compile(r"(?:[ \t\r\n\ufeff]++|```\w*|(?://|#).*\n|/\*.*?\*/|(?!))*+")
_STRING_PIECE = re.compile(r'(?:[^"\\]++|\\.|(?!))*+', re.DOTALL)
_LONGEST_TOKEN = 16
# A tab or a line break in a string harms only its own record.
DECODER = json.JSONDecoder(strict=False)


def too_deep() -> InputError:
    return InputError(Message("the JSON is nested more than {limit} levels deep", limit=MAX_DEPTH))


class JSONStream:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = filter(None, chunks)
        self._text, self._at, self._lines = "", 0, 0
        self._depth = 0
        self._document_room = MAX_DOCUMENT_RECORD_CHARS

    def next_char(self) -> str:
        """Return the next character that is not white space, without taking it; "" at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def is_followed(self) -> bool:
        """Say whether the next value is of a record's size, with another value after it."""
        decoded = self._decode(MIB)
        if decoded is None:
            return False
        length = decoded[1] - self._at
        while not (rest := self._text[self._at + length :].strip()):
            if len(self._text) > 2 * MAX_RECORD_CHARS or not self._fill():
                return False
        return rest[0] in "{["

    def value(self) -> Any:
        """Take the next value. Of one that is too large, the large pieces become OVERSIZED."""
        self._document_room = MAX_DOCUMENT_RECORD_CHARS
        return self._sized_value()[0]

    def written(self) -> str:
        """Take the next value, and return its text."""
        if (decoded := self._decode(MAX_DOCUMENT_RECORD_CHARS)) is None:
            raise InputError(
                f"a JSON value is longer than {MAX_DOCUMENT_RECORD_CHARS // MIB} MiB: "
                "save the records as JSON Lines"
            )
        start, self._at = self._at, decoded[1]
        return self._text[start : self._at]

    def is_document(self, key: str) -> bool:
        """Say whether the next value, that of `key`, is a document."""
        return bool(document_role(key)) and self.next_char() == '"'

    def document(self) -> Any:
        """Take the next string, which may be larger than other values, or give OVERSIZED."""
        if decoded := self._decode(self._document_room):
            self._document_room -= decoded[1] - self._at
            self._at = decoded[1]
            return decoded[0] if self._document_room >= 0 else OVERSIZED
        self._skip_string()
        return OVERSIZED

    def items(self) -> Iterator[None]:
        """Stop before each item of the array that comes next. The caller takes the item."""
        return self._members("]")

    def keys(self) -> Iterator[str]:
        """Yield each key of the object that comes next. The caller takes its value."""
        for _ in self._members("}"):
            key = self._sized_value()[0] if self.next_char() == '"' else None
            if not isinstance(key, str):
                raise self._invalid(gettext_noop("expecting a name in double quotes"))
            self._take(":")
            yield key

    def _members(self, closing: str) -> Iterator[None]:
        self.next_char()
        self._at += 1
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise too_deep()
        while self.next_char() != closing:
            yield None
            if self.next_char() != closing:
                self._take(",")
        self._at += 1
        self._depth -= 1

    def _sized_value(self) -> tuple[Any, int]:
        if decoded := self._decode():
            size, self._at = decoded[1] - self._at, decoded[1]
            return decoded[0], size
        first = self.next_char()
        if first == "{":
            kept: dict[str, Any] = {}
            room = MAX_RECORD_CHARS
            for key in self.keys():
                value, size = (self.document(), 0) if self.is_document(key) else self._sized_value()
                if size + len(key) + 64 > room:
                    key, value, size = key if room > 1000 else "…", OVERSIZED, 0
                kept[key[:1000]] = value
                room -= size + len(key) + 64
            return kept, MAX_RECORD_CHARS - room
        if first == "[":
            for _ in self.items():
                self._sized_value()
        elif first == '"':
            self._skip_string()
        else:
            raise self._invalid(gettext_noop("a number is too long"))
        return OVERSIZED, 0

    def _decode(self, longest: int = MAX_RECORD_CHARS) -> tuple[Any, int] | None:
        """Return the next value and its end without taking it, or None if it is too large."""
        self.next_char()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise too_deep() from None
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._text) - _LONGEST_TOKEN
                if not near_end and not error.msg.startswith("Unterminated"):
                    raise self._invalid(error.msg, error.pos) from None
                if len(self._text) - self._at > longest:
                    return None
                problem, offset = error.msg, error.pos - self._at
                if not self._fill(max(longest, MAX_RECORD_CHARS)):
                    if problem.startswith("Unterminated") or self._text.rstrip()[-1:] not in "]}":
                        raise _cut_short() from None
                    raise self._invalid(problem, self._at + offset) from None
            except ValueError:
                raise self._invalid(gettext_noop("a number is too long")) from None
            else:
                # A number may go on in the next chunk.
                length = end - self._at
                doubtful = isinstance(value, int | float) and end > len(self._text) - 3
                if doubtful and length > MAX_RECORD_CHARS:
                    return None
                if not doubtful or not self._fill():
                    return value, self._at + length

    def _skip_string(self) -> None:
        self._at += 1
        while True:
            self._at = _STRING_PIECE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._text.startswith('"', self._at):
                self._at += 1
                return
            if not self._fill():
                raise _cut_short()

    def _fill(self, longest: int = MAX_RECORD_CHARS) -> bool:
        """Drop what was taken and read on, by enough that retries stay few."""
        rest = self._text[self._at :]
        pieces, size = [rest], 0
        for chunk in self._chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size >= min(len(rest), longest - len(rest)):
                break
        if size:
            self._lines += self._text.count("\n", 0, self._at)
            self._text, self._at = "".join(pieces), 0
        return bool(size)

    def _take(self, char: str) -> None:
        if self.next_char() != char:
            raise self._invalid(f"expecting '{char}'")
        self._at += 1

    def _invalid(self, problem: str, at: int | None = None) -> InputError:
        at = self._at if at is None else at
        if at >= len(self._text):
            return _cut_short()
        line = self._lines + self._text.count("\n", 0, at) + 1
        if self._text.startswith(("//", "/*"), at):
            problem = gettext_noop("JSON has no comments")
        return InputError(
            Message(
                "the JSON is not valid on line {line}: {cause}",
                line=line,
                cause=problem[0].lower() + problem[1:],
            )
        )


def _cut_short() -> InputError:
    return InputError(gettext_noop("the JSON is cut short"))
