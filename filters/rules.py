"""Rules: the differences between URLs that a person has chosen to ignore."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote

from filters import loosening
from filters.canonical import InvalidURL, Parts, canonical_url, host_of, split_canonical
from filters.escapes import canonical_pairs, name_of
from filters.loosening import Step
from filters.phrases import gettext_noop

_FORMAT_VERSION = 1


class InvalidRule(ValueError):
    """A rule cannot be understood. The message says why."""


class Rule(NamedTuple):
    """One step towards the canonical form. `label` is how a duplicate's reason names it."""

    label: str
    step: Step


# In the order in which they apply.
SWITCHES = {
    "scheme": Rule(gettext_noop("scheme"), loosening.ignore_scheme),
    "www": Rule(gettext_noop("www"), loosening.ignore_www),
    gettext_noop("sessions"): Rule(gettext_noop("session id"), loosening.ignore_sessions),
    gettext_noop("path-case"): Rule(gettext_noop("path case"), loosening.ignore_path_case),
    gettext_noop("index-files"): Rule(gettext_noop("index file"), loosening.ignore_index_files),
    gettext_noop("trailing-slash"): Rule(
        gettext_noop("trailing slash"), loosening.ignore_trailing_slash
    ),
    "trackers": Rule(gettext_noop("tracker"), loosening.ignore_trackers),
    gettext_noop("routes"): Rule(gettext_noop("route"), loosening.ignore_routes),
}
PRESETS = {
    gettext_noop("safe"): frozenset[str](),
    gettext_noop("trackers"): frozenset({"trackers"}),
    # Not routes: ignoring those leaves one URL of a whole single-page application.
    gettext_noop("aggressive"): frozenset(SWITCHES) - {"routes"},
}


class Parameter(NamedTuple):
    """A parameter to ignore, on one host or everywhere. `*` in the name matches anything."""

    name: str
    host: str = ""

    @classmethod
    def parse(cls, text: str) -> "Parameter":
        """Read `NAME` or `NAME@HOST`."""
        name, at, host = text.strip().rpartition("@") if "@" in text else (text.strip(), "", "")
        if not name or not name.isprintable() or set(name) & set("&=?#, "):
            raise InvalidRule(
                gettext_noop(
                    "{text} is not one parameter's name, as in ref, utm_* or ref@host"
                ).format(text=repr(text))
            )
        try:
            if at and re.search(r"[/?#*]|:[0-9]*\Z", host):
                raise InvalidURL
            return cls(name, host_of(canonical_url(f"https://{host}/")) if at else "")
        except InvalidURL:
            raise InvalidRule(
                gettext_noop("{host} in {text} is not a host name").format(
                    host=repr(host), text=repr(text)
                )
            ) from None

    def __str__(self) -> str:
        return f"{self.name}@{self.host}" if self.host else self.name

    def rule(self, ignoring_www: bool) -> Rule:
        spelled = canonical_pairs(quote(self.name, safe="%+;"))[0]
        matches = re.compile(fnmatch.translate(spelled.replace("?", "[?]"))).match
        same = loosening.bare_host if ignoring_www else str
        host = same(self.host)

        def step(parts: Parts) -> Parts:
            if not parts.pairs or (host and same(loosening.host_in(parts)) != host):
                return parts
            return loosening.drop_pairs(parts, lambda pair: matches(name_of(pair)))

        return Rule(gettext_noop("parameter {name}").format(name=self), step)


@dataclass(frozen=True)
class Rules:
    """Switches and ignored parameters. With none, only the certain duplicates are the same."""

    switches: frozenset[str] = frozenset()
    parameters: frozenset[Parameter] = frozenset()

    @classmethod
    def of(
        cls, preset: str = "safe", switches: Iterable[str] = (), parameters: Iterable[str] = ()
    ) -> "Rules":
        chosen = PRESETS[preset].union(switches)
        if unknown := sorted(chosen - SWITCHES.keys()):
            raise InvalidRule(
                gettext_noop("there is no rule {name}; choose from {choices}").format(
                    name=repr(unknown[0]), choices=", ".join(SWITCHES)
                )
            )
        return cls(chosen, frozenset(map(Parameter.parse, parameters)))

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Rules":
        if stored.get("version", _FORMAT_VERSION) != _FORMAT_VERSION:
            raise InvalidRule(gettext_noop("a newer version of dedupsite wrote these rules"))
        return cls.of("safe", stored.get("ignore", ()), stored.get("parameters", ()))

    def to_json(self) -> dict[str, Any]:
        return {
            "version": _FORMAT_VERSION,
            "ignore": [name for name in SWITCHES if name in self.switches],
            "parameters": sorted(map(str, self.parameters)),
        }

    def __str__(self) -> str:
        preset = next((name for name, on in PRESETS.items() if on == self.switches), None)
        switches = [preset] if preset else self.to_json()["ignore"]
        return ", ".join(
            [
                *switches,
                *(gettext_noop("parameter {name}").format(name=p) for p in sorted(self.parameters)),
            ]
        )

    @cached_property
    def steps(self) -> list[Rule]:
        switched = [rule for name, rule in SWITCHES.items() if name in self.switches]
        return switched + [p.rule("www" in self.switches) for p in sorted(self.parameters)]

    def canonical(self, url: str) -> str:
        """Return the URL's canonical form under these rules, which is again its own."""
        canonical = canonical_url(url)
        return loosened(canonical, self.steps) if self.steps else canonical

    def trace(self, url: str) -> list[tuple[str, str]]:
        """Return each rule that changes the URL's default canonical form, with its result."""
        trail: list[tuple[str, str]] = []
        _settle(split_canonical(canonical_url(url)), self.steps, trail)
        return trail


def loosened(canonical: str, steps: Sequence[Rule]) -> str:
    parts = split_canonical(canonical)
    settled = _settle(parts, steps)
    return canonical if settled is parts else settled.joined()


def _settle(
    parts: Parts, steps: Sequence[Rule], trail: list[tuple[str, str]] | None = None
) -> Parts:
    """Repeat while the path changes: one rule can uncover work for another (`/index.html/`)."""
    while True:
        path = parts.path
        for label, step in steps:
            after = step(parts)
            if trail is not None and after is not parts:
                trail.append((label, after.joined()))
            parts = after
        if parts.path is path:
            return parts
