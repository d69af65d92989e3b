"""Writes the values in a request as JSON. Reading them imports and runs nothing of the sender's."""

import math
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any, TypeVar

from scrapy import Item

T = TypeVar("T")

# What JSON lacks is written as {"$": [kind, content]}.
_TAG = "$"
_SEQUENCES = {"tuple": tuple, "set": set, "frozenset": frozenset}
_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "bytes": b64decode,
    "float": float,
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
}


def pack(value: Any) -> Any:
    """Raises ValueError for a value that would not come back as it is."""
    kind = type(value)
    if value is None or kind in (str, int, bool) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return [pack(each) for each in value]
    if kind is dict and _TAG not in value and all(type(key) is str for key in value):
        return {key: pack(each) for key, each in value.items()}
    if isinstance(value, str) and not isinstance(value, Enum):  # As lxml's results are.
        return str(value)
    if isinstance(value, Item):
        return {_TAG: ["Item", [class_name(kind, Item), pack(dict(value))]]}
    return {_TAG: [kind.__name__, _content(value)]}


def _content(value: Any) -> Any:
    kind = type(value)
    if kind is dict:
        return [[pack(key), pack(each)] for key, each in value.items()]
    if kind in _SEQUENCES.values():
        return [pack(each) for each in value]
    if kind is bytes:
        return b64encode(value).decode()
    if kind is timedelta:
        return [value.days, value.seconds, value.microseconds]
    if kind in (float, Decimal, date, datetime):
        return str(value)
    raise ValueError(f"a {kind.__name__} cannot be written as JSON")


def unpack(value: Any) -> Any:
    if isinstance(value, list):
        return [unpack(each) for each in value]
    if not isinstance(value, dict):
        return value
    if _TAG not in value:
        return {key: unpack(each) for key, each in value.items()}
    kind, content = value[_TAG]
    if kind in _FROM_TEXT:
        return _FROM_TEXT[kind](content)
    if kind == "Item":
        return loaded_class(content[0], Item)(unpack(content[1]))
    if kind == "timedelta":
        return timedelta(*content)
    return (dict if kind == "dict" else _SEQUENCES[kind])(unpack(content))


def class_name(kind: type, base: type) -> str:
    name = f"{kind.__module__}.{kind.__name__}"
    if loaded_class(name, base) is not kind:
        raise ValueError(f"{kind.__name__} is not defined at the top of its module")
    return name


def loaded_class(name: str, base: type[T]) -> type[T]:
    """Find a subclass in a module that this process has imported already."""
    module, _, attribute = name.rpartition(".")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(attribute)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ValueError(f"{name} is no {base.__name__} class that this crawler has imported")
    return found
