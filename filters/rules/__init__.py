"""Rules: the differences between URLs that a person has chosen to ignore."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from filters.messages import Message, gettext_noop
from filters.rules.scopes import InvalidRule, Parameter, Scope
from filters.rules.switches import (
    Step,
    bare_host,
    ignore_index_files,
    ignore_path_case,
    ignore_routes,
    ignore_scheme,
    ignore_sessions,
    ignore_trackers,
    ignore_trailing_slash,
    ignore_www,
)
from filters.urls.canonical import Parts, canonical_url, host_of, split_canonical

_FORMAT_VERSION = 1


class Rule(NamedTuple):
    """One step towards the canonical form. `label` is how a duplicate's reason names it."""

    label: str
    step: Step


# In the order in which they apply.
SWITCHES = {
    "scheme": Rule(gettext_noop("scheme"), ignore_scheme),
    "www": Rule(gettext_noop("www"), ignore_www),
    gettext_noop("sessions"): Rule(gettext_noop("session id"), ignore_sessions),
    gettext_noop("path-case"): Rule(gettext_noop("path case"), ignore_path_case),
    gettext_noop("index-files"): Rule(gettext_noop("index file"), ignore_index_files),
    gettext_noop("trailing-slash"): Rule(gettext_noop("trailing slash"), ignore_trailing_slash),
    "trackers": Rule(gettext_noop("tracker"), ignore_trackers),
    gettext_noop("routes"): Rule(gettext_noop("route"), ignore_routes),
}
PRESETS = {
    gettext_noop("safe"): frozenset[str](),
    gettext_noop("trackers"): frozenset({"trackers"}),
    # Not routes: ignoring those leaves one URL of a whole single-page application.
    gettext_noop("aggressive"): frozenset(SWITCHES) - {"routes"},
}


@dataclass(frozen=True)
class Rules:
    """Switches and ignored parameters. With none, only the certain duplicates are the same."""

    switches: frozenset[str] = frozenset()
    parameters: frozenset[Parameter] = frozenset()
    host_switches: frozenset[tuple[str, str]] = frozenset()  # Each is a switch and its host.

    @classmethod
    def of(
        cls, preset: str = "safe", switches: Iterable[str] = (), parameters: Iterable[str] = ()
    ) -> "Rules":
        """A switch is `NAME` or `NAME@HOST`. A string alone is one name. Raises InvalidRule."""
        if preset not in PRESETS:
            raise InvalidRule(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
        switches, parameters = ([v] if isinstance(v, str) else v for v in (switches, parameters))
        chosen = [_switch(text) for text in sorted(PRESETS[preset].union(switches))]
        return cls(
            frozenset(name for name, host in chosen if not host),
            frozenset(map(Parameter.parse, parameters)),
            frozenset((name, host) for name, host in chosen if host),
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Rules":
        if stored.get("version", _FORMAT_VERSION) != _FORMAT_VERSION:
            raise InvalidRule(gettext_noop("a newer version of dedupsite wrote these rules"))
        return cls.of("safe", stored.get("ignore", ()), stored.get("parameters", ()))

    def to_json(self) -> dict[str, Any]:
        return {
            "version": _FORMAT_VERSION,
            "ignore": [*(name for name in SWITCHES if name in self.switches), *self.on_hosts],
            "parameters": sorted(map(str, self.parameters)),
        }

    @property
    def on_hosts(self) -> list[str]:
        return [f"{name}@{host}" for name, host in sorted(self.host_switches)]

    @property
    def names(self) -> list[str]:
        preset = next((name for name, on in PRESETS.items() if on == self.switches), None)
        switches = [preset] if preset else [name for name in SWITCHES if name in self.switches]
        named = (Message("parameter {name}", name=p) for p in sorted(self.parameters))
        return [*switches, *self.on_hosts, *named]

    def __str__(self) -> str:
        return ", ".join(self.names)

    def union(self, *others: "Rules") -> "Rules":
        return Rules(
            self.switches.union(*(other.switches for other in others)),
            self.parameters.union(*(other.parameters for other in others)),
            self.host_switches.union(*(other.host_switches for other in others)),
        )

    def without(self, other: "Rules") -> "Rules":
        return Rules(
            self.switches - other.switches,
            self.parameters - other.parameters,
            self.host_switches - other.host_switches,
        )

    @cached_property
    def steps(self) -> list[Rule]:
        """Every rule, in the order in which they apply."""
        return [rule for _, rule in self._sited_steps]

    def steps_for(self, canonical: str) -> list[Rule]:
        """Those that can touch this URL, so that other sites' rules cost it nothing."""
        by_site = self._steps_by_site
        site = bare_host(host_of(canonical)) if len(by_site) > 1 else ""
        return by_site.get(site, by_site[""])

    def canonical(self, url: str) -> str:
        """Return the URL's canonical form under these rules, which is again its own."""
        steps = self.steps_for(canonical := canonical_url(url))
        return loosened(canonical, steps) if steps else canonical

    def trace(self, url: str) -> list[tuple[str, str]]:
        """Return each rule that changes the URL's default canonical form, with its result."""
        trail, canonical = list[tuple[str, str]](), canonical_url(url)
        _settle(split_canonical(canonical), self.steps_for(canonical), trail)
        return trail

    @cached_property
    def _steps_by_site(self) -> dict[str, list[Rule]]:
        by_site: dict[str, list[Rule]] = {"": []}
        for site, rule in self._sited_steps:
            for steps in [by_site.setdefault(site, by_site[""][:])] if site else by_site.values():
                steps.append(rule)
        return by_site

    @cached_property
    def _sited_steps(self) -> list[tuple[str, Rule]]:
        scoped = []
        for name, rule in SWITCHES.items():
            hosts = sorted(host for switch, host in self.host_switches if switch == name)
            scoped += [(Scope(host), rule) for host in ([""] if name in self.switches else hosts)]
        limited = [(scope, self._limited(scope, rule)) for scope, rule in scoped]
        limited += [(each.scope, self.ignoring(each)) for each in sorted(self.parameters)]
        return [(bare_host(scope.host), rule) for scope, rule in limited]

    def ignoring(self, parameter: Parameter) -> Rule:
        """Return the rule that would ignore the parameter, after these have changed the URL."""
        label = Message("parameter {name}", name=parameter)
        return self._limited(parameter.scope, Rule(label, parameter.step()))

    def _limited(self, scope: Scope, rule: Rule) -> Rule:
        def is_on(switch: str, host: str) -> bool:
            return switch in self.switches or (switch, host) in self.host_switches

        site = bare_host(scope.host)
        any_www = is_on("www", site)
        hosts = [site, f"www.{site}", scope.host] if any_www else [scope.host]
        any_case = any(is_on("path-case", host) for host in hosts)
        return Rule(rule.label, scope.limit(rule.step, any_www, any_case))


def _switch(text: str) -> tuple[str, str]:
    name, at, where = text.partition("@")
    if name not in SWITCHES:
        raise InvalidRule(
            Message(
                "there is no rule {name}; choose from {choices}",
                name=repr(name),
                choices=", ".join(SWITCHES),
            )
        )
    host, path = Scope.parse(where, text) if at else Scope()
    if path:
        raise InvalidRule(
            Message("{text} has a path, which only a parameter's rule can", text=repr(text))
        )
    return name, bare_host(host) if name == "www" else host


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
