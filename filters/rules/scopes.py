"""Rules that hold on one host, or under one path of it, and how they are written."""

import fnmatch
import re
from typing import NamedTuple
from urllib.parse import quote

from filters.messages import Message
from filters.rules.switches import Step, bare_host, drop_pairs, host_in, lower_path
from filters.urls.canonical import InvalidURL, Parts, canonical_url, host_of, parse
from filters.urls.escapes import canonical_pairs, name_of


class InvalidRule(ValueError):
    """A rule cannot be understood. The message says why."""


class Scope(NamedTuple):
    """Without a host it is everywhere. A path stands for itself and all below it."""

    host: str = ""
    path: str = ""

    @classmethod
    def parse(cls, text: str, rule: str) -> "Scope":
        """Read `HOST` or `HOST/PATH`."""
        host, slash, path = text.partition("/")
        try:
            if re.search(r"[?#*@]|:[0-9]*\Z", host):
                raise InvalidURL
            name = host_of(canonical_url(f"https://{host}/"))
        except InvalidURL:
            raise InvalidRule(
                Message("{host} in {text} is not a host name", host=repr(host), text=repr(rule))
            ) from None
        if re.search(r"[?#*\s]", path) or not path.isprintable():
            raise InvalidRule(
                Message("the path in {text} must be a plain one, such as /blog", text=repr(rule))
            )
        return cls(name, parse(f"https://{name}{slash}{path}").path.rstrip("/"))

    def __str__(self) -> str:
        return f"@{self.host}{self.path}" if self.host else ""

    def limit(self, step: Step, any_www: bool = False, any_case: bool = False) -> Step:
        """The two flags say which other rules change a URL before this one sees it."""
        if not self.host:
            return step
        same = bare_host if any_www else str
        host, folder = same(self.host), f"{self.path}/"
        folder = lower_path(folder) if any_case else folder

        def limited(parts: Parts) -> Parts:
            inside = same(host_in(parts)) == host and f"{parts.path}/".startswith(folder)
            return step(parts) if inside else parts

        return limited


class Parameter(NamedTuple):
    """A parameter to ignore. `*` in the name matches anything."""

    name: str
    scope: Scope = Scope()

    @classmethod
    def parse(cls, text: str) -> "Parameter":
        """Read `NAME`, `NAME@HOST` or `NAME@HOST/PATH`."""
        name, at, scope = text.strip().partition("@")
        if not name or not name.isprintable() or set(name) & set("&=?#, "):
            raise InvalidRule(
                Message(
                    "{text} is not one parameter's name, as in ref, utm_* or ref@host",
                    text=repr(text),
                )
            )
        return cls(name, Scope.parse(scope, text) if at else Scope())

    def __str__(self) -> str:
        return f"{self.name}{self.scope}"

    def step(self) -> Step:
        """It ignores the parameter anywhere; the scope is for the caller to apply."""
        spelled = canonical_pairs(quote(self.name, safe="%+;"))[0]
        matches = re.compile(fnmatch.translate(spelled.replace("?", "[?]"))).match

        def unwanted(pair: str) -> object:
            return matches(name_of(pair))

        return lambda parts: drop_pairs(parts, unwanted) if parts.pairs else parts
