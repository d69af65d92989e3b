"""The file in which rules travel from a collection to a crawler."""

import json
from os import PathLike

from filters.rules import Rules
from filters.rules.scopes import InvalidRule

_MOST_BYTES = 16 * 2**20


def load_rules(path: str | PathLike[str]) -> Rules:
    """Read a rules file. Use the result's `canonical(url)`, or pass it to `request_fingerprint`.

    Raises OSError, or InvalidRule, a ValueError.
    """
    with open(path, "rb") as file:
        content = file.read(_MOST_BYTES)
    try:
        return Rules.from_json(_fields(content))
    except InvalidRule as error:
        raise InvalidRule(f"{path}: {error}") from None


def rules_file(rules: Rules) -> str:
    return json.dumps(rules.to_json(), ensure_ascii=False, indent=2) + "\n"


def _fields(content: bytes) -> dict[str, object]:
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InvalidRule(f"it is not JSON in UTF-8 or UTF-16: {error}") from None
    if not isinstance(fields, dict) or type(fields.get("version")) is not int:
        raise InvalidRule('it is no rules file, which is an object with a number as "version"')
    Rules.from_json({"version": fields["version"]})  # A newer one may have other fields.
    for name, value in fields.items():
        if name not in ("version", "ignore", "parameters"):
            raise InvalidRule(f"it has an unknown field, {name!r}")
        if name != "version" and not (isinstance(value, list) and {*map(type, value)} <= {str}):
            raise InvalidRule(f"{name!r} must be a list of strings")
    return fields
