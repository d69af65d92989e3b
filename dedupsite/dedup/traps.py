"""The traps of a crawl, for the command and for the export alike."""

from collections.abc import Callable

from dedupsite.dedup.crawl import Crawl
from filters.responses import Response
from filters.urls.spelling import mask_credentials
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Options
from similarity.traps.find import Found, largest_traps_first, narrowed_traps

# Takes a record's id, its absolute URL, its response, and whether it is more than a plain GET.
IsWanted = Callable[[int, str, Response | None, bool], bool]


def traps_in(crawl: Crawl, is_wanted: IsWanted | None) -> list[Found]:
    """Every URL is evidence, wanted or not. The largest trap comes first."""
    traps: list[Found] = []
    for report in analyze_sites(crawl, Options(crawl.rules)):
        found = report.traps()
        if found and is_wanted:
            members, wanted = {number for trap in found for number in trap.members}, set()
            for records, is_request in (
                (report.site.records(), False),
                ([request.record for request in report.site.requests], True),
            ):
                for number, _, url, _, canonical in records:
                    fetched = None if is_request else report.fetched.get(canonical)
                    response = fetched.response if fetched else None
                    if number in members and is_wanted(number, url, response, is_request):
                        wanted.add(number)
            found = narrowed_traps(found, wanted)
        traps += map(_without_passwords, found)
    return largest_traps_first(traps)


def _without_passwords(found: Found) -> Found:
    trap = found.trap._replace(pattern=mask_credentials(found.trap.pattern))
    return found._replace(trap=trap, urls=list(map(mask_credentials, found.urls)))
