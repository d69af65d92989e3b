"""The parameters that a stored filter records, and how they meet those that a caller gives."""

import json
from collections.abc import Mapping
from typing import Any

from filters.seen.errors import FilterError

VERSION = 1

Parameters = dict[str, Any]


def recorded(kind: str, parameters: Mapping[str, Any], version: int = VERSION) -> str:
    return json.dumps({"version": version, "kind": kind, **parameters})


def agreed(
    where: str,
    record: str | bytes,
    kind: str,
    given: Parameters,
    usual: Parameters,
    version: int = VERSION,
) -> Parameters:
    """Return the recorded parameters. Those that were given must be the same; `usual` names all."""
    try:
        stored = json.loads(record)
        its_version, its_kind = stored.pop("version"), stored.pop("kind")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise FilterError(f"{where} is damaged: its parameters cannot be read") from None
    if its_version != version:
        raise FilterError(
            f"{where} has format version {its_version}, and this release reads {version}"
        )
    if its_kind != kind:
        raise FilterError(f"{where} is of the kind {its_kind}, not {kind}")
    if stored.keys() != usual.keys():
        raise FilterError(f"{where} is damaged: its parameters are incomplete")
    if differing := [f"{n}={stored[n]!r}, not {v!r}" for n, v in given.items() if stored[n] != v]:
        raise FilterError(f"{where} was made with {'; '.join(differing)}")
    return dict(stored)
