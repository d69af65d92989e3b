"""The purpose `endpoints`: one URL stays for each template and set of parameter names."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from filters.batches import batched
from similarity.analysis.sites import DistinctUrl, Options, Site
from similarity.analysis.unfetched import rank_of
from similarity.pages import evidence
from similarity.pages.forms import origin_of
from similarity.pages.ranking import Rank, Ranking
from similarity.pages.verdicts import Verdict
from similarity.urls.params import gather
from similarity.urls.shapes import Names, Shaper
from similarity.urls.templates import Tally, draft_of, shapes_of

URLS_PER_BATCH = 200_000

_MISSING = -1

Urls = Callable[[], Iterator[DistinctUrl]]  # Each call yields the same, in the same order.


class BareEndpoints(NamedTuple):
    """The endpoints of a site with no responses. Both map the ids of records."""

    stand_ins: dict[int, int]  # Of each URL's first record. It may be that record itself.
    duplicates: dict[int, int]  # Of each later record, the first.


def bare_endpoints(site: Site, options: Options) -> BareEndpoints | None:
    """Choose as `one_for_each_endpoint` would, without first finding out which URLs are one page.

    Returns None if the site needs the whole analysis, or is too large for memory.
    """
    if site.visits or site.requests or options.rules.steps or site.size > URLS_PER_BATCH:
        return None
    urls, duplicates, unjudged = dict[str, DistinctUrl](), {}, Verdict(0, "", 0, "")
    for number, _, url, _, canonical in site.records():
        if first := urls.get(canonical):
            duplicates[number] = first.id
        else:
            urls[canonical] = DistinctUrl(number, number, url, canonical, unjudged)
    ranking = Ranking([], lambda: Counter(map(origin_of, urls)), options.prefer)
    shaper = Shaper(options.shapes, options.rules)
    shapes, stand_ins = _choose_representatives(urls.values().__iter__, shaper, ranking)
    chosen = zip(urls.values(), shapes, strict=True)
    return BareEndpoints({url.id: stand_ins[shape] for url, shape in chosen}, duplicates)


def one_for_each_endpoint(urls: Urls, ranking: Ranking, options: Options) -> Iterator[DistinctUrl]:
    """A tester wants each endpoint, even one that redirects or shows another's page."""
    shaper = Shaper(options.shapes, options.rules)
    if len(held := list(islice(urls(), URLS_PER_BATCH + 1))) <= URLS_PER_BATCH:
        urls = held.__iter__
    else:
        held.clear()
        shaper.crowded = _positions_with_many_values(urls, shaper)
    shape_numbers, stand_ins = _choose_representatives(urls, shaper, ranking)
    for url, number in zip(urls(), shape_numbers, strict=True):
        if number == _MISSING:
            yield url
            continue
        reason = "" if (stand_in := stand_ins[number]) == url.id else evidence.ENDPOINT
        yield url._replace(verdict=url.verdict._replace(stand_in=stand_in, reason=reason))


def _positions_with_many_values(urls: Urls, shaper: Shaper) -> set[str]:
    tally = Tally()
    for url in urls():
        if url.verdict.stand_in is not None:
            tally.add(draft_of(shaper, url.canonical))
    return tally.crowded


def _choose_representatives(
    urls: Urls, shaper: Shaper, ranking: Ranking
) -> tuple["array[int]", dict[int, int]]:
    """Return the number of each URL's shape, and the URL that stands for each shape."""
    templates: dict[str, dict[Names, int]] = {}
    best: list[DistinctUrl] = []  # For each shape.
    ranks: dict[int, Rank] = {}  # Theirs, once they have a rival. Most never do.
    shape_numbers = array("i")
    for batch in batched(urls(), URLS_PER_BATCH):
        canonicals = ["" if url.verdict.stand_in is None else url.canonical for url in batch]
        for url, shape in zip(batch, shapes_of(shaper, canonicals), strict=True):
            if not shape:
                shape_numbers.append(_MISSING)
                continue
            number = templates.setdefault(shape[0], {}).setdefault(shape[1], len(best))
            if number == len(best):
                best.append(url)
            else:
                rank = ranks.get(number) or ranks.setdefault(number, rank_of(best[number], ranking))
                is_rival = url.visit or ranking.may_beat(rank, url.url, url.canonical)
                if is_rival and (own := rank_of(url, ranking)) < rank:
                    best[number], ranks[number] = url, own
            shape_numbers.append(number)
    stand_ins = {
        numbers[names]: best[numbers[all_names]].id
        for numbers in templates.values()
        for all_names, name_sets in gather(numbers).items()
        for names in name_sets
    }
    return shape_numbers, stand_ins
