"""Why a URL is a copy, and so whether a 301 cures it. The audit and the redirect map both ask here.

Equal content is not enough for a 301. It is cached for good and takes the rest of the URL away, so
the two URLs must also mean the same, to every visitor and next year too.
"""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from filters.rules.switches import bare_host, ignore_index_files, ignore_sessions, is_known_noise
from filters.tokens import TOKEN
from filters.urls.canonical import Parts, host_of, split_canonical
from filters.urls.escapes import name_of
from similarity.audit.survey import Survey
from similarity.pages import evidence, kinds
from similarity.pages.forms import VERSION_OR_LANGUAGE, is_print, leads_to_a_gate
from similarity.pages.redirects import LONGEST_CHAIN, Targets, is_permanent
from similarity.pages.verdicts import verdict_on
from similarity.pages.visits import Visit


class Cure(NamedTuple):
    title: str
    advice: str
    is_redirect: bool = False


ORIGIN = Cure(
    "Copies under another scheme or host",
    "Redirect all of http, and the other form of the host name, with 301.",
    True,
)
PATH = Cure(
    "Copies at another path",
    "Choose one path for each page, and redirect the others with 301.",
    True,
)
TRACKING = Cure(
    "Copies with a tracker or session id",
    "Keep these out of the site's own links, hold sessions in a cookie, and declare the clean URL "
    "as canonical.",
)
PRINT = Cure("Print versions", "Use a print style sheet, or declare the main page as canonical.")
SIGN_IN = Cure(
    "Copies of a sign-in page",
    "Mark the page noindex, and leave its URLs as they are: they hold the return address.",
)
PARAMETER = Cure(
    "Copies with another query",
    "Declare one URL as canonical, and leave out of links any parameter that does nothing. One "
    "that sorts, pages or marks a place must keep working, though the content is equal today.",
)
VARIANT = Cure(
    "Copies that may have a use of their own",
    "Declare one URL as canonical, and keep both working. A language, a version, a view or "
    "another list can be equal today and differ later.",
)
FILE = Cure(
    "Copies of a file, a feed or an API's answer",
    "Link to one URL, and name it as canonical in a Link header. Programs may rely on the others.",
)
MISDIRECTED = Cure(
    "Copies of a page that is on http, is noindex or names the copy as canonical",
    "Decide which URL search engines should have, serve it over https, and declare it as "
    "canonical on both.",
)
UNPROVED = Cure(
    "Copies whose own answer is not known",
    "The crawl does not show what each of these URLs itself answers. Fetch both with a crawler "
    "that records redirects, and until then only declare one as canonical.",
)
REDIRECTS = Cure("Redirects", "Link straight to the URL that each leads to.")
TEMPORARY = Cure(
    "Redirects that may be temporary",
    "Leave those whose target can change, as with a language or the latest version. Where a page "
    "has moved for good, link straight to its new URL.",
)

_PAGE_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm)\Z")
# A part of a path or of a host name by which two URLs of one content still mean different things.
_HAS_A_MEANING = re.compile(
    rf"{VERSION_OR_LANGUAGE}"
    r"|today|now|daily|random|featured|live"  # An alias that moves on.
    r"|(?:.+[._-])?(?:amp|print|embed|preview|mobile)|m|wap|lite|reader|raw|pdf|download"  # A view.
    r"|feed|rss|atom|api|share|reply|edit|comments?"
    r"|(?:comment-)?page[-_]?\d*|all|sort|order"  # A place in a list.
    r"|ref|aff|affiliates?|partners?|campaigns?|promo|landing"  # Where a visitor came from.
    r"|.*[=;].*"  # A parameter.
).fullmatch


class Cures:
    def __init__(self, survey: Survey) -> None:
        self._visits, self._verdicts = survey.visits, survey.verdicts
        self.targets = Targets(survey.visits, survey.rules)

    def of_copy(self, copy: int, page: int) -> Cure:
        """Both positions are of one page, and the first is no redirect."""
        source, target = self._visits[copy], self._visits[page]
        own, best = split_canonical(source.canonical), split_canonical(target.canonical)
        same_path = _plain_path(own) == _plain_path(best)
        same_query = (own.pairs, own.route) == (best.pairs, best.route)
        if is_print(source.canonical) != is_print(target.canonical):
            return PRINT
        if _is_tracked(own) or _is_tracked(best):
            return TRACKING
        if not (source.is_html and target.is_html):
            return FILE
        if not (same_path and same_query) and leads_to_a_gate(source.canonical):
            return SIGN_IN
        if not same_query and (same_path or not self._is_id_of(source, target)):
            return PARAMETER
        if not (_gave_the_page_itself(source) and _gave_the_page_itself(target)):
            return UNPROVED
        if not same_path and not self._is_alias(copy, page):
            return VARIANT
        if (
            _is_downgrade(source, target)
            or (target.noindex and not source.noindex)
            or self.targets.declared(target) == source.canonical
        ):
            return MISDIRECTED
        return ORIGIN if own.path == best.path and same_query else PATH

    def of_redirect(self, position: int) -> Cure:
        hops = self._hops(position)
        steps = [hop for hop in hops if hop.response and hop.response.redirect]
        has_moved = not any(step.response and step.response.succeeded for step in steps)
        may_change = _differ_in_meaning(hops[0], hops[-1], has_moved)
        return REDIRECTS if all(map(is_permanent, steps)) and not may_change else TEMPORARY

    def permanent_end(self, position: int) -> int | None:
        """Return the page to which a server may send this redirecting URL in one step, if any."""
        hops = self._hops(position)
        is_safe = (
            self.of_redirect(position) is REDIRECTS
            and _is_whole_page(hops[-1])
            and not _is_downgrade(hops[0], hops[-1])
            and not any(_is_tracked(split_canonical(hop.canonical)) for hop in hops)
        )
        return self.targets.at(hops[-1].canonical) if is_safe else None

    def _hops(self, position: int) -> list[Visit]:
        """Return the URL, and each fetched one that it then leads to."""
        hops = [self._visits[position]]
        while len(hops) <= LONGEST_CHAIN and (to := self.targets.redirected(hops[-1])) is not None:
            hops.append(self._visits[to])
        return hops

    def _is_alias(self, copy: int, page: int) -> bool:
        """Say whether another path is only another name for the page."""
        source, target = self._visits[copy], self._visits[page]
        _, proof = verdict_on(self._verdicts[copy], self._verdicts[page])
        if proof not in (evidence.CONTENT, evidence.BODY) or _differ_in_meaning(source, target):
            return False
        # A month's archive equals its year's until the next post, and equal forms post elsewhere.
        is_chance = source.kind in kinds.NOT_CONTENT or target.kind in kinds.NOT_CONTENT
        return not is_chance or self.targets.declared(source) == target.canonical

    def _is_id_of(self, source: Visit, target: Visit) -> bool:
        """Say whether its whole query only picks the page, as in `/?p=7` for `/hello/`."""
        pairs = split_canonical(source.canonical).pairs
        return (
            len(pairs) == 1
            and "?" not in target.canonical
            and source.kind == kinds.CONTENT
            and self.targets.declared(source) == target.canonical
            and len(self._pages_by_parameter[_up_to_the_value(source)]) > 1
            and not _HAS_A_MEANING(pairs[0].partition("=")[2].lower())
        )

    @cached_property
    def _pages_by_parameter(self) -> defaultdict[str, set[int]]:
        pages = defaultdict[str, set[int]](set)
        for visit, verdict in zip(self._visits, self._verdicts, strict=True):
            if visit.kind == kinds.CONTENT and "?" in visit.canonical:
                pages[_up_to_the_value(visit)].add(verdict.page)
        return pages


def _up_to_the_value(visit: Visit) -> str:
    address, _, query = visit.canonical.partition("?")
    return f"{address}?{name_of(query)}"


def _is_whole_page(visit: Visit) -> bool:
    found = visit.response
    return bool(found and found.status == 200 and visit.is_page and not visit.is_wall)


def _gave_the_page_itself(visit: Visit) -> bool:
    return _is_whole_page(visit) and not (visit.response and visit.response.may_hide_redirect)


def _is_downgrade(source: Visit, target: Visit) -> bool:
    return source.canonical.startswith("https:") and not target.canonical.startswith("https:")


def _is_tracked(url: Parts) -> bool:
    """Say whether it has a tracker, a session id, or a token that may be one visitor's."""
    in_query = any(is_known_noise(pair) or TOKEN.search(pair) for pair in url.pairs)
    in_path = TOKEN.search(url.path.partition(";")[2]) or ignore_sessions(url) is not url
    return in_query or bool(in_path)


def _segments(url: Parts) -> list[str]:
    path = _PAGE_EXTENSION.sub("", ignore_index_files(url).path.lower())
    return [segment for segment in path.split("/") if segment]


def _plain_path(url: Parts) -> str:
    """Equal for paths that differ in an index file, slashes, letter case or a page's extension."""
    return "/".join(_segments(url))


def _differ_in_meaning(source: Visit, target: Visit, has_moved: bool = False) -> bool:
    """Where a status says that it `has_moved`, the new name counts only if it adds to the old."""
    own, other = split_canonical(source.canonical), split_canonical(target.canonical)
    if not (_segments(own) or own.pairs) and (_segments(other) or other.pairs):
        return True  # A home page shows one thing today, and another tomorrow.
    subdomains = [bare_host(host_of(v.canonical)).split(".")[:-2] for v in (source, target)]
    old, new = {*_segments(own), *subdomains[0]}, {*_segments(other), *subdomains[1]}
    parts = (has_moved and old - new) or old ^ new
    return any(_HAS_A_MEANING(part) or TOKEN.fullmatch(part) for part in parts)
