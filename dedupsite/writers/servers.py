"""Writes a redirect map as a web server's configuration."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from similarity.audit.apache import apache_lines
from similarity.audit.nginx import nginx_lines
from similarity.audit.redirects import Redirect


class RedirectMap(Protocol):
    what: str  # A site can have a map of its copies and one of its migration.

    @property
    def redirects(self) -> Iterable[Redirect]: ...


def as_nginx(table: RedirectMap) -> Iterator[bytes]:
    return map(str.encode, nginx_lines(list(table.redirects), table.what))


def as_apache(table: RedirectMap) -> Iterator[bytes]:
    return map(str.encode, apache_lines(list(table.redirects)))
