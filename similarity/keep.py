"""Chooses a cluster's representative and who else is kept, for `--keep` and for review."""

from collections.abc import Container, Sequence
from typing import NamedTuple

PREFERENCES = ("best", "first", "shortest")
PURPOSES = ("pages", "content", "endpoints")


class Choice(NamedTuple):
    kept: list[int]  # The representative, then the others in order.
    dropped: list[int]
    reason: str = ""  # The evidence, if advice chose. With none kept, the dropped are excluded.


def choose(
    members: Sequence[int], keep: int, preferred: Sequence[int], spared: Container[int] = ()
) -> Choice:
    """Keep that many of the members, which come in order, and also those that are `spared`.

    The representative is the first of the `preferred` that is a member, or else the earliest.
    """
    leading = [member for member in dict.fromkeys(preferred) if member in members]
    ranked = leading + [member for member in members if member not in leading]
    kept, rest = ranked[:keep], ranked[keep:]
    if not spared:
        return Choice(kept, rest)
    return Choice(kept + [m for m in rest if m in spared], [m for m in rest if m not in spared])
