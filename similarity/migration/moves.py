"""The migration map: where each old address should lead, and which of them a server redirects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from filters import canonical_url
from filters.messages import gettext_noop
from filters.urls.canonical import host_of, split_canonical
from filters.urls.spelling import mask_credentials
from similarity.audit.redirects import Redirect
from similarity.pages.forms import without_tracking

if TYPE_CHECKING:  # They load numpy and numba, which reading a stored map does not need.
    from similarity.migration.matching import Match
    from similarity.migration.pages import Page

SAME_ADDRESS = gettext_noop("the address still gives this page")
ADDRESS_IN_USE = gettext_noop("the address now gives another page")
UNSAFE_TARGET = gettext_noop("the new address has a password, or leads from https to http")
BY_HAND = gettext_noop("a person chose this")
COLUMNS = {"from": str, "to": str, "confidence": float, "candidate": str, "reason": str}
# Where more old pages lead to one new page, that is a catch-all such as the home page.
MAX_MERGED_PAGES = 2


class Address(NamedTuple):
    url: str
    gives: str  # The URL of the new page that it gives or redirects to already, if any.
    strict: bool  # The new site uses it under another scheme or port.


class Preview(NamedTuple):
    url: str
    title: str
    excerpt: str


class Move(NamedTuple):
    """What has become of one old page."""

    page: Preview
    addresses: list[Address]  # The page's best is the first.
    to: str | None
    candidates: list[Preview]  # The best first.
    confidence: float
    reason: str

    def corrected(self, to: str | None) -> Move:
        """Return it with the target that a person chose, or with none."""
        return self._replace(to=to, confidence=1.0 if to else 0.0, reason=BY_HAND)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield one with COLUMNS for each address. None has a `to` that would hide a new page."""
        best = self.to or next((candidate.url for candidate in self.candidates), None)
        for address in self.addresses:
            to, reason = self._lead(address)
            values = address.url, to, self.confidence, None if to else best, reason
            yield dict(zip(COLUMNS, values, strict=True))

    def redirects(self) -> Iterator[Redirect]:
        for address in self.addresses:
            to, reason = self._lead(address)
            if to and reason != SAME_ADDRESS:
                yield Redirect(address.url, to, reason, address.strict)

    def _lead(self, address: Address) -> tuple[str | None, str]:
        if not self.to:
            return None, self.reason
        if address.gives == self.to or _only_adds_parameters(address.url, self.to):
            return self.to, SAME_ADDRESS
        if address.gives:
            return None, ADDRESS_IN_USE
        is_downgrade = address.url.startswith("https:") and self.to.startswith("http:")
        if mask_credentials(self.to) != self.to or is_downgrade:
            return None, UNSAFE_TARGET
        return self.to, self.reason


def moves_of(old: Sequence[Page], new: Sequence[Page], matches: Iterable[Match]) -> Iterator[Move]:
    """A page that is not found elsewhere stays with whatever its address gives now."""
    live = _live_addresses(old, new)
    elsewhere = {_without_scheme(url) for url in live}
    for page, match in zip(old, matches, strict=True):
        addresses, found = [], []
        for url in (page.url, *page.aliases):
            key = canonical_url(url)
            found.append(gives := live.get(key) or live.get(without_tracking(key)))
            strict = _without_scheme(key) in elsewhere
            addresses.append(Address(url, gives.url if gives else "", strict))
        candidates = [new[position] for position in match.candidates]
        confidence, reason = match.confidence, match.reason
        to = candidates[0].url if match.is_confident else None
        stays = found[0]
        if stays and (to in (None, stays.url) or stays.title in ("", page.title)):
            to, confidence, reason = stays.url, 1.0, SAME_ADDRESS
            candidates = [stays, *(other for other in candidates if other is not stays)]
        yield Move(_preview(page), addresses, to, [*map(_preview, candidates)], confidence, reason)


def _live_addresses(old: Sequence[Page], new: Sequence[Page]) -> dict[str, Page]:
    """Return the new pages by the canonical forms that give them, apart from a catch-all's."""
    aliases = {canonical_url(url): page for page in new for url in page.aliases}
    arrivals = Counter(
        aliases[key].url for page in old if (key := canonical_url(page.url)) in aliases
    )
    live = {key: page for key, page in aliases.items() if arrivals[page.url] <= MAX_MERGED_PAGES}
    return live | {canonical_url(page.url): page for page in new}


def _only_adds_parameters(url: str, target: str) -> bool:
    """Such an address reaches the page as it is, and its parameters may be of use there."""
    own, other = (split_canonical(canonical_url(each)) for each in (url, target))
    return own._replace(pairs=[]) == other._replace(pairs=[]) and {*own.pairs} >= {*other.pairs}


def _without_scheme(canonical: str) -> str:
    return split_canonical(canonical)._replace(scheme="", authority=host_of(canonical)).joined()


def _preview(page: Page) -> Preview:
    return Preview(page.url, page.title, page.excerpt)
