"""Messages, which stay a code and its values until a command, the API or a page words them.

A code is the English phrase with `{named}` gaps, by which gettext knows it. A phrase with no gap is
its own code, and can be a plain string.
"""

import re
from collections.abc import Callable
from typing import Any, Self

_GAP = re.compile(r"\{([\w-]+)\}")
_OURS = ("cause", "causes", "hint", "what")  # These values are messages. Others are users' text.


def gettext_noop(phrase: str) -> str:
    """Mark a phrase with no gap for translation, in code that cannot import Django."""
    return phrase


class Message(str):
    """As a string it reads as the commands word it. A gap such as `{--column}` names an option."""

    code: str
    values: dict[str, Any]

    def __new__(cls, code: str, /, **values: Any) -> Self:
        values = {name: v if isinstance(v, list) else str(v) for name, v in values.items()}
        message = super().__new__(cls, _filled(code, values, str, "--{}"))
        message.code, message.values = code, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.values

    def __str__(self) -> str:
        """So `str(error)` gives an exception's message with its code and values."""
        return self


def about(name: str, cause: object) -> Message:
    """Put the name of a file, a sheet or an archive's member before a message."""
    return Message("{name}: {cause}", name=name, cause=cause)


def worded(message: str, translate: Callable[[str], str] = str, option: str = "--{}") -> str:
    if isinstance(message, Message):
        return _filled(message.code, message.values, translate, option)
    return message and translate(message)


def names_an_option(message: str) -> bool:
    return worded(message, option="") != worded(message)


def as_stored(message: Any) -> Any:
    """Return a message, or a list of them, as JSON values."""
    if isinstance(message, Message):
        return {
            "code": message.code,
            "values": {k: as_stored(v) for k, v in message.values.items()},
        }
    return list(map(as_stored, message)) if isinstance(message, list) else message


def from_stored(stored: Any) -> Any:
    if isinstance(stored, dict):
        return Message(stored["code"], **{k: from_stored(v) for k, v in stored["values"].items()})
    return list(map(from_stored, stored)) if isinstance(stored, list) else stored


def _filled(code: str, values: dict[str, Any], translate: Callable[[str], str], option: str) -> str:
    def value(gap: re.Match[str]) -> str:
        if (name := gap[1]).startswith("--"):
            return option.format(name[2:])
        if name not in _OURS:
            return str(values[name])
        messages = values[name] if isinstance(values[name], list) else [values[name]]
        return translate(gettext_noop("; ")).join(worded(m, translate, option) for m in messages)

    return _GAP.sub(value, translate(code))
