"""Chooses few rules that block many of a site's unwanted URLs, and none that must stay open."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from filters.rules.switches import is_known_noise
from filters.traps import Trap, pagination_mark
from similarity.audit.robots_matching import TargetIndex, decoded, normalized
from similarity.audit.robots_rules import (
    PARAMETER,
    Rule,
    copy_rules,
    is_literal,
    parameter_rules,
    trap_rules,
)

MIN_BLOCKED = 3  # Fewer URLs are no pattern.
MIN_VALUES = 3  # `sort=name` may be the default order. With this many, the value does not matter.
MIN_BLOCKED_PER_EXCEPTION = 5  # With more exceptions, the crawl has probably missed others.
MAX_RULES, MAX_EXCEPTIONS = 50, 1000  # A person must be able to check the file.
MAX_CHECKED_RULES = 200  # Each check may read every URL of the site.


@dataclass
class SiteTargets:
    """One site's URLs as robots.txt sees them: without scheme and host."""

    unwanted: Counter[str] = field(default_factory=Counter)  # Each with its number of URLs.
    originals: dict[str, str] = field(default_factory=dict)  # Of the copies among those.
    traps: dict[str, Trap] = field(default_factory=dict)
    protected: set[str] = field(default_factory=set)  # All that must stay open.
    kept: set[str] = field(default_factory=set)  # These two are among the protected.
    resources: set[str] = field(default_factory=set)


class Choice(NamedTuple):
    disallowed: list[str]  # Patterns, each of which blocks something that no earlier one does.
    allowed: set[str]  # The protected targets that they match.
    blocked: int  # URLs that no earlier choice blocks.


def choose_rules(site: SiteTargets) -> list[Choice]:
    """The rule that blocks most comes first. Of equals, the narrowest risks least."""
    protected = set(map(decoded, site.protected))
    left = {target for target in site.unwanted if decoded(target) not in protected}
    candidates = _candidates(site, left)
    if not candidates:
        return []
    unwanted, guard = TargetIndex(left, normalized), _Guard(site)
    queue = [(-len(own), rule.kind, -len(rule.scope), rule) for rule, own in candidates.items()]
    heapq.heapify(queue)
    choices: list[Choice] = []
    checked, room = 0, MAX_EXCEPTIONS
    while queue and len(choices) < MAX_RULES and checked < MAX_CHECKED_RULES:
        rank, kind, narrowness, rule = heapq.heappop(queue)
        candidates[rule] = own = [target for target in candidates[rule] if target in left]
        if len(own) < MIN_BLOCKED:
            continue
        if len(own) < -rank:  # Earlier rules have taken some of its URLs.
            heapq.heappush(queue, (-len(own), kind, narrowness, rule))
            continue
        checked += 1
        patterns, blocked = [], set[str]()
        for pattern in rule.patterns:
            if new := (unwanted.matching(pattern) & left) - blocked:
                patterns.append(pattern)
                blocked |= new
        most = min(room, len(blocked) // MIN_BLOCKED_PER_EXCEPTION)
        if blocked and (allowed := guard.exceptions(patterns, blocked, most)) is not None:
            choices.append(Choice(patterns, allowed, sum(site.unwanted[t] for t in blocked)))
            left -= blocked
            room -= len(allowed)
    return choices


def _candidates(site: SiteTargets, targets: set[str]) -> dict[Rule, list[str]]:
    """Return the rules that are worth a check, each with the targets that suggest it."""
    suggested: defaultdict[Rule, list[str]] = defaultdict(list)
    pairs: defaultdict[Rule, set[str]] = defaultdict(set)
    for target in targets:
        rules = set()
        for rule, pair in parameter_rules(target):
            rules.add(rule)
            if rule.kind == PARAMETER and len(pairs[rule]) < MIN_VALUES:
                pairs[rule].add(pair)
        if target in site.originals:
            rules.update(copy_rules(target, site.originals[target]))
        if target in site.traps:
            rules.update(trap_rules(target, site.traps[target]))
        for rule in rules:
            suggested[rule].append(target)
    costs = Counter(
        rule
        for target in (site.protected if suggested else ())
        for rule in {rule for rule, _ in parameter_rules(target) if rule in suggested}
    )
    return {
        rule: own
        for rule, own in suggested.items()
        if len(own) >= max(MIN_BLOCKED, MIN_BLOCKED_PER_EXCEPTION * costs[rule])
        and (rule.kind != PARAMETER or _holds_for_any_value(pairs[rule]))
    }


def _holds_for_any_value(pairs: set[str]) -> bool:
    """A list's first page and those past its end say nothing of the pages between."""
    if any(pagination_mark("https://host/", [pair]) for pair in pairs):
        return False
    return len(pairs) >= MIN_VALUES or all(map(is_known_noise, pairs))


class _Guard:
    """Holds patterns against all that must stay open, as the most lenient parser reads them."""

    def __init__(self, site: SiteTargets) -> None:
        self._site, self._index = site, TargetIndex(site.protected, decoded)
        self._kept_at = Counter(target.partition("?")[0] for target in site.kept)

    def exceptions(self, patterns: list[str], blocked: set[str], most: int) -> set[str] | None:
        """Return the targets that need an `Allow` line, or None if that cannot make it safe."""
        allowed: set[str] = set()
        copies = Counter(map(self._site.originals.get, blocked))
        for pattern in patterns:
            matched = self._index.matching(pattern)
            if pattern.endswith("$"):  # Some parsers also take that for a dollar sign.
                matched |= self._index.matching(f"{pattern}*")
            allowed |= matched
            is_safe = (self._can_allow(target, pattern, copies[target]) for target in matched)
            if len(allowed) > most or not all(is_safe):
                return None
        return allowed

    def _can_allow(self, target: str, pattern: str, blocked_copies: int) -> bool:
        # Where a rule matches a resource or a page of its own, it matches uncrawled ones too.
        # But a page may have been seen only with the parameter, or be what the blocked URLs show.
        path, _, query = target.partition("?")
        is_only_spelling = bool(query) and self._kept_at[path] == 1
        is_original = pattern.endswith("$") and blocked_copies >= MIN_BLOCKED_PER_EXCEPTION
        is_own_page = target in self._site.kept and not (is_only_spelling or is_original)
        if is_own_page or target in self._site.resources:
            return False
        # The longer line wins, and engines differ on a tie.
        return is_literal(target) and len(f"{decoded(target)}$") > len(pattern)
