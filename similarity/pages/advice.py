"""What we would keep of a list, for its purpose. `clean` and the review both ask here."""

from collections.abc import Sequence
from typing import NamedTuple

from filters.rules import Rules
from similarity.pages import evidence
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit
from similarity.urls.cluster import find_clusters
from similarity.urls.shapes import ShapeOptions


class Advice(NamedTuple):
    stand_in: int | None  # A position, which is its own if it stays. None if it is excluded.
    reason: str  # For one that stays, its doubt if it has one.


def advise(
    visits: Sequence[Visit],
    verdicts: Sequence[Verdict],
    purpose: str,
    rules: Rules,
    options: ShapeOptions,
) -> list[Advice]:
    advice = [Advice(None if v.reason == evidence.GONE else v.page, v.reason) for v in verdicts]
    if purpose == "pages":
        return advice
    # A tester wants each endpoint, even one that redirects or shows another's page.
    order = sorted(range(len(visits)), key=lambda position: verdicts[position].rank)
    order = [position for position in order if advice[position].stand_in is not None]
    for position in order:
        advice[position] = Advice(position, "")
    canonicals = [visits[position].canonical for position in order]
    for _, representative, members in find_clusters(canonicals, "template", options, rules):
        for member in members:
            if member != representative:
                advice[order[member]] = Advice(order[representative], evidence.ENDPOINT)
    return advice
