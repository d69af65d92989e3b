"""A redirect map."""

import re
from collections import defaultdict
from typing import NamedTuple

from filters.urls.canonical import canonical_url
from filters.urls.spelling import mask_credentials, split_as_written
from similarity.audit.survey import Survey


class Redirect(NamedTuple):
    source: str
    target: str
    reason: str
    # It must not hold for another scheme or port, at which the same address is something else.
    strict: bool


def redirects_of(survey: Survey) -> list[Redirect]:
    """Each target is kept and gave its page, and so is the source of none."""
    visits = survey.visits
    pairs = {n: to for n, to in survey.copies() if visits[to].is_page}
    ends: defaultdict[str, set[int]] = defaultdict(set)
    for position, visit in enumerate(visits) if pairs else ():
        ends[_loosely(visit.canonical)].add(pairs.get(position, -1))
    found = (
        Redirect(
            visits[n].url,
            _without_login(visits[to].url),
            survey.verdicts[n].evidence,
            len(ends[_loosely(visits[n].canonical)]) > 1,
        )
        for n, to in pairs.items()
    )
    return [each for each in found if _is_public(each)]


def _without_login(url: str) -> str:
    return url.replace(split_as_written(url).user, "", 1)


def _is_public(redirect: Redirect) -> bool:
    """A server sees no user name, so it would redirect other pages too. Nor may it show one."""
    source, target, *_ = redirect
    is_loop = canonical_url(source) == canonical_url(target)
    return not is_loop and all(mask_credentials(url) == url for url in (source, target))


def _loosely(canonical: str) -> str:
    return re.sub(r"\A\w+://(?:[^/]*@)?([^/]*?)(?::\d+)?/", r"\1/", canonical)
