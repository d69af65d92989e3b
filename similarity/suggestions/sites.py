"""Learns the rules of one site: a host together with its `www.` form."""

from collections.abc import Iterator, Sequence

from filters.rules import Rules, loosened
from filters.rules.scopes import Scope
from filters.rules.switches import bare_host, is_known_noise
from filters.urls.canonical import host_of, split_canonical
from filters.urls.escapes import name_of
from similarity.suggestions.contents import Contents
from similarity.suggestions.findings import Address, Difference, Finding, Loader
from similarity.suggestions.groups import groups_of
from similarity.suggestions.hints import Use, hints
from similarity.suggestions.pages import Pages
from similarity.suggestions.verdicts import LEAST_PAGES, findings_of, noise_in

# Trackers often come in threes, so that no two URLs differ in only one of them.
_SWITCHES = ("trackers", "sessions", "scheme", "index-files", "trailing-slash", "path-case")
_PATH_STEPS = Rules.of(switches=["sessions", "path-case", "index-files", "trailing-slash"]).steps
_MOST_ROUNDS = 3


def learn_site(addresses: Sequence[Address], load: Loader) -> list[Finding]:
    """Return the site's verified rules, or hints if it has no text. The cost is linear."""
    uses: dict[str, dict[str, list[Use]]] = {}
    if addresses and "*" in host_of(addresses[0].canonical):  # No rule could name it.
        return []
    for address in addresses:
        own = uses.setdefault(host_of(address.canonical), {})
        for pair in split_canonical(address.canonical).pairs:
            if _can_be_named(name := name_of(pair)):
                own.setdefault(name, []).append((address, pair))
    if any(address.texts or address.has_content for address in addresses):
        findings = list(_verified(addresses, list(uses), load))
    else:
        findings = [finding for host, own in uses.items() for finding in hints(host, own)]
    known = {address.canonical for address in addresses} if findings else set()
    for finding in findings:
        scope, name, _ = finding.difference
        urls = {address.canonical for address, _ in uses[scope.host][name]} if name else known
        steps = finding.difference.rules.steps
        changed = [after for url in urls if (after := loosened(url, steps)) != url]
        finding.saves = len(changed) - len({*changed} - known)
    return findings


def _verified(addresses: Sequence[Address], hosts: list[str], load: Loader) -> Iterator[Finding]:
    """Each rule is tried on top of those before it, so all together merge no two pages either."""
    paths: dict[int, set[str]] = {}
    for address in addresses:
        for text in address.texts:
            path = split_canonical(loosened(address.canonical, _PATH_STEPS)).path
            paths.setdefault(text, set()).add(path)
    if len(paths) + sum(address.has_content for address in addresses) < LEAST_PAGES:
        return
    pages, contents = Pages(addresses), Contents(load, paths)
    parameters = [
        Difference(Scope(h), name) for h, name in pages.parameters() if _can_be_named(name)
    ]
    switches = [Difference(Scope(host), switch=name) for name in _SWITCHES for host in hosts]
    switches += [Difference(Scope(bare_host(hosts[0])), switch="www")] * (len(hosts) > 1)
    surveyed = {each: groups_of(each, pages, contents) for each in parameters + switches}
    noises = sorted((n, each) for each, g in surveyed.items() if (n := noise_in(g)) is not None)
    parameters.sort(key=lambda each: (not is_known_noise(each.parameter), each))
    waiting = [each for each in parameters + switches if surveyed[each]]
    for _ in range(_MOST_ROUNDS):
        progress = False
        for difference in waiting:
            groups = surveyed.get(difference) or groups_of(difference, pages, contents)
            noise = next((noise for noise, other in noises if other != difference), None)
            for finding in findings_of(difference, groups, noise):
                pages.apply(finding.difference)
                surveyed, progress = {}, True
                yield finding
        if not progress:
            return


def _can_be_named(name: str) -> bool:
    return 0 < len(name) <= 200 and "*" not in name  # In a rule, a star matches anything.
