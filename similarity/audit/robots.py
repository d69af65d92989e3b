"""Lines for robots.txt that block copies and traps, and no other URL that the crawl knows."""

import re
from collections import defaultdict

from ada_url import normalize_url

from filters.messages import gettext_noop
from filters.responses import REDIRECT_STATUSES
from filters.rules.switches import bare_host
from filters.traps import Traps, parts_of, session_in
from filters.urls.canonical import host_of
from similarity.audit.redirects import redirects_of
from similarity.audit.robots_choice import Choice, SiteTargets, choose_rules
from similarity.audit.survey import Survey
from similarity.pages.kinds import RESOURCE
from similarity.pages.visits import Visit

NOTHING_TO_BLOCK = gettext_noop(
    "There is nothing to block: the crawl shows no trap, and no copy other than redirects."
)

_HAS_RESOURCE_EXTENSION = re.compile(
    r"(?i)[^?]*\.(?:css|[cm]?js|json|wasm|map|png|jpe?g|gif|svg|webp|avif|ico|bmp|woff2?|[ot]tf"
    r"|eot|mp[34]|webm|ogg|vtt|webmanifest)(?:[?;]|\Z)"
).match


def robots_lines(survey: Survey, domains: tuple[str, ...] = ()) -> list[str]:
    """Each site gets a part. Of those that `domains` take in, the ones that they name are meant.

    A parser merges all groups for `*`, so only one site's rules are not commented out.
    """
    waste = _waste(survey)
    sites = _targets_by_site(survey, waste)
    _protect_links(survey, sites)
    names = waste.keys() & set(map(bare_host, domains)) or waste.keys()
    lines: list[str] = []
    has_group = False
    for name in sorted(names, key=lambda name: (-len(waste[name]), name)):
        choices = choose_rules(sites[name])
        group = _group(choices)
        if group and has_group:
            group = [f"# For that host's own file, ask for it with --domain={name}."] + [
                line if line.startswith("#") else f"# {line}" for line in group
            ]
        has_group = has_group or bool(group)
        summary = _summary(survey, waste[name], choices)
        lines += [f"# For {name}, with or without www., and for no other host.", *summary]
        lines += [*group, ""]
    return [f"{line}\n" for line in lines[:-1]]


def _waste(survey: Survey) -> dict[str, set[int]]:
    """Return the positions of each site's copies and URLs in traps, except those that redirect."""
    waste = defaultdict[str, set[int]](set)
    for position in {*(position for position, _ in survey.copies()), *survey.trapped}:
        if not _redirects(visit := survey.visits[position]):
            waste[_site(visit.canonical)].add(position)
    return waste


def _targets_by_site(survey: Survey, waste: dict[str, set[int]]) -> dict[str, SiteTargets]:
    """Whatever is not known to be waste is protected, in scope or not."""
    sites, originals = {name: SiteTargets() for name in waste}, dict(survey.copies())
    # A crawler must fetch a redirect in order to learn of it.
    mapped = {redirect.source for redirect in redirects_of(survey)}
    for position, visit in enumerate(survey.visits):
        if (site := sites.get(name := _site(visit.canonical))) is None:
            continue
        target, is_kept = _target(visit.url), position not in survey.dropped
        is_resource = not visit.is_html or visit.kind == RESOURCE or _HAS_RESOURCE_EXTENSION(target)
        if is_kept or is_resource or position not in waste[name] or visit.url in mapped:
            spellings = {target, _target(visit.canonical)}  # A crawler may meet either.
            site.protected |= spellings
            site.kept.update([target] if is_kept else ())
            site.resources.update(spellings if is_resource else ())
            continue
        site.unwanted[target] += 1
        if position in originals:
            site.originals[target] = _target(survey.visits[originals[position]].url)
        if position in survey.trapped:
            site.traps[target] = survey.trapped[position].trap
    return sites


def _protect_links(survey: Survey, sites: dict[str, SiteTargets]) -> None:
    """Add what kept pages embed, and what they link to unless it is known to be waste."""
    traps = Traps(found.trap for found in survey.traps)
    patterns = {found.trap.pattern for found in survey.traps}
    crawled = {visit.canonical for visit in survey.visits}

    def is_in_trap(url: str) -> bool:
        sessions = session_in(*parts_of(url)) if patterns else ()
        is_twin = any(pattern in patterns and rest in crawled for pattern, rest in sessions)
        return is_twin or bool(traps.catching(url))

    for url, is_embedded in survey.links.items():
        if (site := sites.get(_site(url))) is None:
            continue
        target = _target(url)
        if is_embedded or _HAS_RESOURCE_EXTENSION(target):
            site.resources.add(target)
        elif target in site.unwanted or is_in_trap(url):
            continue
        site.protected.add(target)


def _summary(survey: Survey, waste: set[int], choices: list[Choice]) -> list[str]:
    blocked = sum(choice.blocked for choice in choices)
    lines = [f"# Copies and URLs in traps, other than redirects: {len(waste):,}."]
    lines.append(f"# Safe to block: {blocked:,}.")
    if kept := sum(position not in survey.dropped for position in waste):
        lines.append(f"# In traps, but kept until you exclude those traps: {kept:,}.")
    return lines


def _group(choices: list[Choice]) -> list[str]:
    """`Allow` lines come first, for the parsers that obey the first match and not the longest."""
    if not choices:
        return []
    lines = ["User-agent: *"]
    if allowed := sorted({target for choice in choices for target in choice.allowed}):
        lines.append("# These must stay open, though a rule below matches them.")
        lines += [f"Allow: {target}$" for target in allowed]
    for number, choice in enumerate(choices):
        lines.append(f"# Blocks {choice.blocked:,} {'more ' if number else ''}of them.")
        lines += [f"Disallow: {pattern}" for pattern in choice.disallowed]
    return lines


def _redirects(visit: Visit) -> bool:
    response = visit.response
    return bool(response and (response.redirect or response.status in REDIRECT_STATUSES))


def _site(canonical: str) -> str:
    return bare_host(host_of(canonical))


def _target(url: str) -> str:
    """Return the path and query, as a crawler sends them."""
    address = str(normalize_url(url)).partition("#")[0]
    return address[address.index("/", address.index("//") + 2) :]
