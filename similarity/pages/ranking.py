"""Ranks URLs by which a site's owner would rather keep."""

from collections import Counter
from collections.abc import Sequence

from similarity.pages.forms import has_session, is_print, origin_of
from similarity.pages.redirects import Targets
from similarity.pages.visits import Visit


def ranks_of(visits: Sequence[Visit], targets: Targets, prefer: str) -> list[int]:
    """Return each one's rank, from 0. Whatever is preferred, one that gave its page comes first."""
    origins = Counter(origin_of(visit.canonical) for visit in visits if visit.is_page)
    # Many pages call themselves canonical, whatever the address at which they are fetched.
    declared = {to for visit in visits if (to := targets.declared(visit)) != visit.canonical}
    arrivals = {targets.redirected(v) for v in visits if v.response and v.response.redirect}

    def key(position: int) -> tuple[int, ...]:
        visit = visits[position]
        url, answers = visit.canonical, (not visit.is_page, visit.response is None)
        if prefer != "best":
            return *answers, len(visit.url) if prefer == "shortest" else 0
        poor = is_print(url) + has_session(url)
        return (
            *answers,
            url not in declared,
            poor > 0 or position not in arrivals,
            poor + bool(visit.content and visit.content.layout),
            -origins[origin_of(url)],
            url.count("&") + ("?" in url),
            len(visit.url),
        )

    ranks = [0] * len(visits)
    for rank, position in enumerate(sorted(range(len(visits)), key=key)):
        ranks[position] = rank
    return ranks
