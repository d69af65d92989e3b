"""Judges the URLs that have a response, which are the only ones held in memory together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from filters.rules import Rules
from filters.urls.canonical import host_of
from similarity.analysis.sites import DistinctUrl, Site, site_of
from similarity.pages.find import judge_pages
from similarity.pages.forms import comparison_key, with_rules
from similarity.pages.kinds import CONTENT
from similarity.pages.ranking import Rank, Ranking
from similarity.pages.redirects import Targets, redirect_target
from similarity.pages.sites import Habits
from similarity.pages.visits import Visit


def identify_visits(site: Site, rules: Rules) -> tuple[list[Visit], dict[str, int]]:
    """Return copies of the site's visits, and the first record of each URL that has one.

    A URL's first record can be a line of a list that came before the crawl.
    """
    wanted = {with_rules(spelling, rules) for spelling in site.visits}
    visits, first_ids = dict[str, Visit](), dict[str, int]()
    for number, _, url, spelling, canonical in site.records() if wanted else ():
        if canonical in wanted:
            first_ids.setdefault(canonical, number)
            if spelling in site.visits and spelling not in visits:
                visit = visits[spelling] = replace(
                    site.visits[spelling], url=url, first_record=number
                )
                visit.routes = visit.routes and {f: replace(own) for f, own in visit.routes.items()}
    return list(visits.values()), first_ids


def judge_fetched_urls(
    site: Site,
    visits: Sequence[Visit],
    first_ids: Mapping[str, int],
    habits: Mapping[str, Habits],
    ranking: Ranking,
    rules: Rules,
) -> dict[str, DistinctUrl]:
    """Of the spellings that the rules make one URL, the best speaks for them all."""
    if not visits:
        return {}

    def preference(visit: Visit) -> tuple[bool, Rank]:
        return redirect_target(visit, rules) == visit.canonical, ranking.of_visit(visit)

    best: dict[str, Visit] = {}
    for visit in (_with_rules(visit, rules) for visit in visits):
        if (other := best.setdefault(visit.canonical, visit)) is not visit:
            best[visit.canonical] = min(other, visit, key=preference)
    listed = list(best.values())
    ids, targets = [first_ids[visit.canonical] for visit in listed], Targets(listed, rules)
    verdicts = judge_pages(listed, [*map(ranking.of_visit, listed)], habits, targets)
    routes = {n: own for n, visit in enumerate(listed) if (own := _routes(visit))}
    for n in routes:  # It stays for their sake, even if its own page is another URL's too.
        verdicts[n] = verdicts[n]._replace(page=n, evidence="", stand_in=n, reason="", kind=CONTENT)
    return {
        visit.canonical: DistinctUrl(
            number,
            visit.first_record,
            visit.url,
            visit.canonical,
            verdict.renumbered(ids),
            visit,
            redirects_to_site=_other_site(targets.unfetched_end(visit), site),
            routes=routes.get(n, ()),
        )
        for n, (number, visit, verdict) in enumerate(zip(ids, listed, verdicts, strict=True))
    }


def _routes(visit: Visit) -> list[int]:
    """Return a record for each other page that a fragment of the URL showed."""
    if not visit.routes:
        return []
    firsts: dict[int | str, Visit] = {}
    for own in (visit, *visit.routes.values()):
        if (
            own.is_page
            and not own.is_wall
            and (shown := own.content.digest if own.content else own.title)
        ):
            firsts.setdefault(shown, own)
    if len(firsts) < 2:
        return []
    # The URL's first record can be a bare line with yet another fragment.
    fragment = visit.url.partition("#")[2]
    records = (own.response_record for own in firsts.values() if own.fragment != fragment)
    return sorted(records)


def _other_site(canonical: str, own: Site) -> str:
    """Another part of a site counts as another site."""
    site = site_of(host_of(canonical)) if canonical else ""
    return "" if site == own.name and (not own.holds or own.holds(canonical)) else site


def _with_rules(visit: Visit, rules: Rules) -> Visit:
    if not rules.steps:
        return visit
    canonical, response = with_rules(visit.canonical, rules), visit.response
    # A table's "final URL" can be another spelling of the same URL.
    if response and response.succeeded and redirect_target(visit, rules) == canonical:
        response = response._replace(redirect="")
    declared = visit.trusted_canonical
    return replace(
        visit,
        canonical=canonical,
        response=response,
        url_without_tracking=comparison_key(canonical, rules),
        url_without_ignored_params=with_rules(visit.url_without_ignored_params, rules),
        trusted_canonical=declared and with_rules(declared, rules),
    )
