"""The redirect map of one crawl: the 301s that its responses show to be safe."""

import re
from collections import defaultdict
from typing import NamedTuple

from filters.messages import gettext_noop
from filters.urls.canonical import canonical_url, split_canonical
from filters.urls.spelling import mask_credentials, split_as_written
from similarity.audit.cures import Cures
from similarity.audit.survey import Survey
from similarity.pages.verdicts import verdict_on
from similarity.pages.visits import Visit

NO_REDIRECT = gettext_noop(
    "There is no redirect: the responses show no copy for which a 301 is safe. "
    "The audit names the other cures."
)


class Redirect(NamedTuple):
    source: str
    target: str
    reason: str
    # It must not hold for another scheme or port, at which the same address is something else.
    strict: bool


def redirects_of(survey: Survey) -> list[Redirect]:
    """Each source is dropped and was fetched. Each target gave its page, and is no source."""
    visits, verdicts, cures = survey.visits, survey.verdicts, Cures(survey)

    def target_of(position: int) -> int | None:
        if not visits[position].is_page:
            end = cures.permanent_end(position)
            further = None if end is None else target_of(end)
            return end if further is None else further
        to = survey.dropped.get(position)
        if to is None or verdicts[position].page != verdicts[to].page:
            return None
        return to if cures.of_copy(position, to).is_redirect else None

    pairs = {n: to for n, _ in survey.copies() if (to := target_of(n)) is not None}
    ends: defaultdict[str, set[int]] = defaultdict(set)
    for position, visit in enumerate(visits) if pairs else ():
        ends[_loosely(visit.canonical)].add(pairs.get(position, -1))
    found = (
        Redirect(
            _address(visits[n]),
            _without_login(_address(visits[to])),
            verdict_on(verdicts[n], verdicts[to])[1],
            len(ends[_loosely(visits[n].canonical)]) > 1,
        )
        for n, to in pairs.items()
    )
    return [each for each in found if _is_public(each)]


def _address(visit: Visit) -> str:
    """The link by which a crawler found the page may have pointed at a place in it."""
    return visit.url if split_canonical(visit.canonical).route else visit.url.partition("#")[0]


def _without_login(url: str) -> str:
    return url.replace(split_as_written(url).user, "", 1)


def _is_public(redirect: Redirect) -> bool:
    """A server sees no user name, so it would redirect other pages too. Nor may it show one."""
    source, target, *_ = redirect
    is_loop = canonical_url(source) == canonical_url(target)
    return not is_loop and all(mask_credentials(url) == url for url in (source, target))


def _loosely(canonical: str) -> str:
    return re.sub(r"\A\w+://(?:[^/]*@)?([^/]*?)(?::\d+)?/", r"\1/", canonical)
