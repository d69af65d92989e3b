"""How near the texts are to their representatives, as a help in choosing the threshold."""

from typing import Any

from django.db.models import Count, F
from django.db.models.functions import Floor

from dedupsite.review.models import Clustering, TextMatch

_BINS = 20


def histogram_of(clustering: Clustering) -> list[dict[str, Any]]:
    """Return a bar for each range: its `label`, and how many texts `matched` and were `missed`."""
    matches = TextMatch.objects.filter(clustering=clustering)
    followers = matches.exclude(leader=F("place"))
    if clustering.text_method.by_distance:
        counts = dict(followers.values_list("distance").annotate(Count("place")))
        distances = range(int(clustering.text_method.threshold) + 1) if counts else ()
        return [{"label": str(d), "matched": counts.get(d, 0), "missed": 0} for d in distances]
    bars: list[dict[str, Any]] = [
        {"label": f"{n / _BINS:.2f}", "matched": 0, "missed": 0} for n in range(_BINS)
    ]
    for name, rows, column in (
        ("matched", followers, "similarity"),
        ("missed", matches.filter(missed__gt=0), "missed"),
    ):
        # The small addition keeps 0.55 * 20 from rounding down into the bar below.
        bins = rows.annotate(bin=Floor(F(column) * _BINS + 1e-9)).values_list("bin")
        for number, count in bins.annotate(Count("place")):
            bars[min(int(number), _BINS - 1)][name] += count
    return bars if any(bar["matched"] or bar["missed"] for bar in bars) else []
