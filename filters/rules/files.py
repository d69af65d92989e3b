"""The file in which rules and advice travel to a crawler.

Version 1 holds rules. Version 2 adds traps and copy forms, and is written only if there are any.
"""

import json
import logging
import os
import re
from os import PathLike
from typing import Any

from filters.rules import Rules
from filters.rules.advice import Advice, merged_traps
from filters.rules.copies import CopyForm
from filters.rules.scopes import InvalidRule
from filters.traps import CALENDAR, MARKS, Trap

logger = logging.getLogger(__name__)

_MOST_BYTES = 16 * 2**20
_ADVICE_VERSION = 2
_RULE_FIELDS, _ADVICE_FIELDS = ("ignore", "parameters"), ("traps", "copies")
_MONTH = re.compile("([0-9]{4})-(0[1-9]|1[0-2])").fullmatch


def load_rules(path: str | PathLike[str]) -> Rules:
    """Read a rules file. Use the result's `canonical(url)`, or pass it to `request_fingerprint`.

    Traps and copy forms change no fingerprint. If the file has any, it logs a warning.
    Raises OSError, or InvalidRule, a ValueError.
    """
    advice = load_advice(path)
    if advice.traps or advice.copies:
        logger.warning(
            "Only the rules of %s apply here. Its traps (%d) and copy forms (%d) are for a "
            "crawler, such as Scrapy with DEDUPSITE_RULES.",
            path,
            len(advice.traps),
            len(advice.copies),
        )
    return advice.rules


def load_advice(path: str | PathLike[str]) -> Advice:
    """Read all of a rules file. Raises OSError, or InvalidRule, a ValueError."""
    with open(path, "rb") as file:
        content = file.read(_MOST_BYTES)
    try:
        fields = _fields(content)
        return Advice(
            Rules.of("safe", *(fields.get(name, ()) for name in _RULE_FIELDS)),
            merged_traps(map(_trap, fields.get("traps", ()))),
            frozenset(map(_copy_form, fields.get("copies", ()))),
        )
    except InvalidRule as error:
        raise InvalidRule(f"{path}: {error}") from None


def is_rules_file(path: str) -> bool:
    """Say whether it is a file that is meant as one, though it may be faulty or newer."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return b'"version"' in file.read(_MOST_BYTES).replace(b"\0", b"")  # Those are UTF-16's.


def rules_file(rules: Rules) -> str:
    return advice_file(Advice(rules))


def advice_file(advice: Advice) -> str:
    fields = advice.rules.to_json()
    if advice.traps or advice.copies:
        fields |= {
            "version": _ADVICE_VERSION,
            "traps": [_trap_fields(trap) for trap in sorted(advice.traps)],
            "copies": [form._asdict() for form in sorted(advice.copies)],
        }
    return json.dumps(fields, ensure_ascii=False, indent=2) + "\n"


def _fields(content: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InvalidRule(f"it is not JSON in UTF-8 or UTF-16: {error}") from None
    if not isinstance(fields, dict) or type(fields.get("version")) is not int:
        raise InvalidRule('it is no rules file, which is an object with a number as "version"')
    known: dict[str, tuple[type, str]] = dict.fromkeys(_RULE_FIELDS, (str, "strings"))
    if (version := fields.pop("version")) == _ADVICE_VERSION:
        known |= dict.fromkeys(_ADVICE_FIELDS, (dict, "objects"))
    else:
        Rules.from_json({"version": version})  # A newer one may have other fields.
    for name, value in fields.items():
        if not (items := known.get(name)):
            raise InvalidRule(f"it has an unknown field, {name!r}")
        if not (isinstance(value, list) and {*map(type, value)} <= {items[0]}):
            raise InvalidRule(f"{name!r} must be a list of {items[1]}")
    return fields


def _copy_form(fields: dict[str, Any]) -> CopyForm:
    if {*fields} != {*CopyForm._fields} or {*map(type, fields.values())} != {str}:
        raise InvalidRule(f"a copy form has the strings 'copy' and 'original', unlike {fields}")
    return CopyForm(**fields).checked()


def _trap(fields: dict[str, Any]) -> Trap:
    if {*fields} != {*Trap._fields} or not isinstance(fields["pattern"], str):
        raise InvalidRule(f"a trap has 'kind', 'pattern', 'low' and 'high', unlike {fields}")
    if (kind := fields["kind"]) not in [*MARKS]:
        raise InvalidRule(f"there is no trap of kind {kind!r}; choose from {', '.join(MARKS)}")
    low, high = _bound(kind, fields["low"]), _bound(kind, fields["high"])
    if low > high:
        raise InvalidRule(f"'low' is above 'high' in the trap {fields['pattern']!r}")
    return Trap(kind, fields["pattern"], low, high)


def _bound(kind: str, given: object) -> int:
    if kind == CALENDAR and (month := _MONTH(str(given))):
        return 12 * int(month[1]) + int(month[2]) - 1
    if kind != CALENDAR and type(given) is int:
        return given
    wanted = "a month, such as 2025-03" if kind == CALENDAR else "a whole number"
    raise InvalidRule(f"each bound of a {kind} trap is {wanted}, not {given!r}")


def _trap_fields(trap: Trap) -> dict[str, Any]:
    fields = trap._asdict()
    for name in ("low", "high") if trap.kind == CALENDAR else ():
        year, month = divmod(fields[name], 12)
        fields[name] = f"{year:04}-{month + 1:02}"
    return fields
