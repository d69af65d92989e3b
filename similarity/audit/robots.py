"""Lines for robots.txt that block copies and traps, and match no kept URL by RFC 9309."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from ada_url import normalize_url

from filters.messages import gettext_noop
from filters.rules.switches import bare_host
from filters.traps import SEGMENTS
from filters.urls.canonical import host_of
from filters.urls.spelling import mask_in_prose
from similarity.audit.survey import Survey

NOTHING_TO_BLOCK = gettext_noop(
    "There is nothing to block: the crawl shows no trap, and no copy other than redirects."
)

_MAX_RULES, _MAX_TRIED, _MAX_NAMED, _MIN_BLOCKED, _DEEPEST, _MAX_PAIRS = 20, 100, 5, 3, 4, 8
_USABLE = re.compile(r"[^\s*$#]{1,200}").fullmatch
_ENDINGS = re.compile(r"(?i);\w+=|[/._-]print\b|/amp\b")
_DATED = re.compile(r".*?[=/](?:19|2[0-9])[0-9]{2}(?=[-/&]|\Z)").match

Rule = tuple[str, ...]  # Its patterns: one, or two for a parameter, which follows ? or &.


def robots_lines(survey: Survey, domains: tuple[str, ...] = ()) -> list[str]:
    """Each site gets a part. Of those that `domains` take in, the ones that they name are meant."""
    visits, wanted = survey.visits, defaultdict[str, list[int]](list)
    # A crawler must fetch a redirect in order to learn of it.
    for position in sorted({*(n for n, _ in survey.copies()), *survey.trapped}):
        if visits[position].is_page:
            wanted[_site(visits[position].canonical)].append(position)
    sites = wanted.keys() & set(map(bare_host, domains)) or wanted.keys()
    kept = defaultdict[str, list[int]](list)
    for position, visit in enumerate(visits):
        if position not in survey.dropped and (site := _site(visit.canonical)) in sites:
            kept[site].append(position)
    lines = ["# Each part is for its own host's robots.txt, and for no other.", ""] * (
        len(sites) > 1
    )
    for site in sorted(sites, key=lambda site: (-len(wanted[site]), site)):
        lines += [f"# {site}, with or without www.", *_part(survey, wanted[site], kept[site]), ""]
    return [f"{line}\n" for line in lines[:-1]]


def _site(canonical: str) -> str:
    return bare_host(host_of(canonical))


def _path(url: str) -> str:
    address = str(normalize_url(url)).partition("#")[0]
    return address[address.index("/", address.index("//") + 2) :]


def _part(survey: Survey, wanted: list[int], kept: list[int]) -> Iterator[str]:
    paths = {position: _path(survey.visits[position].url) for position in {*wanted, *kept}}
    # A crawler may meet a kept URL in any of these spellings.
    spellings = ({paths[n], _path(survey.visits[n].canonical)} for n in kept)
    guarded = "\n".join("\n".join(own | {unquote(path) for path in own}) for own in spellings)
    costs = Counter(rule for n in kept for rule in _rules_for(survey, n, paths[n]))
    gains: defaultdict[Rule, set[int]] = defaultdict(set)
    for position in wanted:
        for rule in _rules_for(survey, position, paths[position]):
            gains[rule].add(position)
    left, rules = set(wanted), 0
    safe = {
        rule: own for rule, own in gains.items() if len(own) >= _MIN_BLOCKED and not costs[rule]
    }
    yield "User-agent: *"
    for _ in range(_MAX_TRIED):
        # Of rules that block as many, the narrowest is the safest for pages that were not crawled.
        best = max(safe, key=lambda rule: (len(safe[rule] & left), len(rule[0])), default=None)
        if best is None or len(safe.pop(best) & left) < _MIN_BLOCKED or rules == _MAX_RULES:
            break
        if not (matches := _matcher(best))(guarded):
            blocked = {position for position in left if matches(paths[position])}
            trapped = len(blocked & survey.trapped.keys())
            left, rules = left - blocked, rules + 1
            yield f"# Blocks {len(blocked):,} URLs, of which {trapped:,} in traps."
            yield from (f"Disallow: {pattern}" for pattern in best)
    if left:
        yield f"# Left unblocked: {len(left):,} of {len(wanted):,} copies and URLs in traps."
    # Those that block little else are worth naming.
    others = Counter(
        rule for n in set(kept) - set(wanted) for rule in _rules_for(survey, n, paths[n])
    )
    risky = {
        rule: own for rule, own in gains.items() if costs[rule] and len(own) > 3 * others[rule]
    }
    for _ in range(_MAX_NAMED):
        rule = max(risky, key=lambda each: (len(risky[each] & left), -costs[each]), default=())
        if not rule or len(own := risky[rule] & left) < _MIN_BLOCKED:
            break
        left -= own
        yield f"#   {rule[0]} would block {len(own):,} of them, but also {costs[rule]:,} kept."


def _rules_for(survey: Survey, position: int, target: str) -> set[Rule]:
    path, _, query = target.partition("?")
    folders = [path[: slash.end()] for slash in re.finditer("/", path)][:_DEEPEST]
    starts = [folder for folder in folders if _USABLE(folder)]
    rules: set[Rule] = {(folder,) for folder in starts[1:]}
    for pair in query.split("&")[:_MAX_PAIRS]:
        for part in filter(_USABLE, {pair, "".join(pair.partition("=")[:2])}):
            rules.update((f"{start}*?{part}", f"{start}*&{part}") for start in starts)
    rules.update((f"{start}*{ending}",) for ending in _ENDINGS.findall(path) for start in starts)
    if (dated := _DATED(target)) and _USABLE(dated[0]):
        rules.add((dated[0],))
    if (found := survey.trapped.get(position)) and found.trap.kind == SEGMENTS:
        start = "/" + found.trap.pattern.split("/", 3)[3].removesuffix("/…")
        if _USABLE(start):
            rules.add((start.replace("/…/", "/*/"),))
    return {rule for rule in rules if mask_in_prose(rule[0]) == rule[0]}


def _matcher(rule: Rule) -> Callable[[str], object]:
    """It searches lines, each a path with its query."""
    patterns = {*rule, *map(unquote, rule)}
    return re.compile(
        "|".join("^" + ".*".join(map(re.escape, each.split("*"))) for each in patterns), re.M
    ).search
