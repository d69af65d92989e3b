"""Reads the headers of a WARC record or an HTTP message, as leniently as warcio does."""

from collections.abc import Iterable


class Headers:
    """`fields` has the names and values as they were written. Look a name up in lower case."""

    __slots__ = ("_values", "fields", "first_line")

    def __init__(self, first_line: str, fields: list[tuple[str, str]]) -> None:
        self.first_line, self.fields = first_line, fields
        self._values: dict[str, list[str]] = {}
        for name, value in fields:
            self._values.setdefault(name.lower(), []).append(value)

    def first(self, name: str) -> str:
        return values[0] if (values := self._values.get(name)) else ""

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def joined(self, name: str) -> str:
        return ",".join(self._values.get(name, ()))

    @property
    def status(self) -> str:
        return self.first_line.partition(" ")[2].strip().partition(" ")[0]


def read_headers(lines: Iterable[bytes]) -> Headers:
    """Take lines up to the first blank one. A line without a colon is passed over."""
    first_line, is_field = "", False
    fields: list[tuple[str, str]] = []
    folded: dict[int, list[str]] = {}
    for number, written in enumerate(lines):
        try:
            line = written.decode().rstrip()
        except UnicodeError:
            line = written.decode("latin-1").rstrip()
        if not line:
            break
        if not number:
            first_line = line
        elif line[0] not in " \t" or number == 1:
            name, colon, value = line.partition(":")
            if is_field := bool(colon):
                fields.append((name.rstrip(" \t"), value.lstrip()))
        elif is_field:
            folded.setdefault(len(fields) - 1, []).append(line)
    for index, rest in folded.items():
        fields[index] = fields[index][0], fields[index][1] + "".join(rest)
    return Headers(first_line, fields)
