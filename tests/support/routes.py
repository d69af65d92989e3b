"""Finds every route, and tries one as a given visitor without leaving a trace."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum

from django.db import connection, transaction
from django.urls import URLResolver, get_resolver, reverse

# Writing to these is no change of the site's data.
BOOKKEEPING = {"django_session"}
_WRITE = re.compile(r"""\s*(?:INSERT\b.*?INTO|REPLACE INTO|UPDATE|DELETE FROM)\s+["`]?(\w+)""")


class Who(IntEnum):
    """Each may do all that those before may."""

    ANYONE = 0
    STAFF = 1
    VIEWER = 2
    REVIEWER = 3
    OPERATOR = 4
    ADMIN = 5
    NOBODY = 6


@dataclass(frozen=True)
class Route:
    """`read` is the least who may GET it. `change` is the least whose request writes.

    Without `change`, nobody's POST may write. Strings in `data` and `query`, and `subject`, can
    name the world's values: "{job_id}" in the former, "job_id" in the latter.
    """

    read: Who = Who.NOBODY
    change: Who | None = None
    data: dict | Callable = field(default_factory=dict)  # Or a function of the world.
    ask: Who | None = None  # The least who may send a POST that only reads.
    subject: str = ""  # What `pk` or `object_id` is.
    query: str = ""
    path: str = ""  # For a route with no name.
    method: str = "post"  # That of the change.
    json: bool = False
    headers: Callable | None = None  # Gives a user's credentials, in place of a session.


def section(prefix, subject="", headers=None, **routes):
    return {
        prefix + name: replace(
            route, subject=route.subject or subject, headers=route.headers or headers
        )
        for name, route in routes.items()
    }


def registered(resolver=None, namespace="", pattern="", arguments=()):
    """Map each route's name, or its pattern if it has none, to the names of its arguments."""
    found = {}
    for each in (resolver or get_resolver()).url_patterns:
        whole, names = pattern + str(each.pattern), (*arguments, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            found |= registered(each, inner, whole, names)
        else:
            found[namespace + each.name if each.name else f"/{whole}"] = names
    return found


def address_of(name, route, arguments, world):
    values = world | dict.fromkeys(("pk", "object_id", "id"), world.get(route.subject))
    path = route.path or reverse(name, kwargs={each: values[each] for each in arguments})
    return (path + route.query).format_map(values)


def payload(route, world):
    if callable(route.data):
        return route.data(world)
    return {k: v.format_map(world) if isinstance(v, str) else v for k, v in route.data.items()}


@dataclass
class Outcome:
    status: int
    refused: bool
    written: set
    content: bytes


def attempt(send, address, **options):
    """Send the request, note the tables that it writes to, and roll that back."""
    written = set()

    def watch(execute, statement, *rest):
        if found := _WRITE.match(statement):
            written.add(found[1])
        return execute(statement, *rest)

    with transaction.atomic(), connection.execute_wrapper(watch):
        response = send(address, **options)
        content = response.getvalue()
        transaction.set_rollback(True)
    to_sign_in = response.get("Location", "").startswith(reverse("admin:login"))
    if address == reverse("admin:logout") and response.status_code == 302:
        to_sign_in = True  # By way of the home page.
    refused = to_sign_in or response.status_code in (401, 403, 404, 405)
    return Outcome(response.status_code, refused, written - BOOKKEEPING, content)
