"""Turns a request into a queue's item, and back.

An item is a URL, or an object with `url` and the `Request` fields that are not at their defaults.
`format`, if present, is 1. `callback` and `errback` name spider methods, `headers` has lists of
Latin-1 strings, `body_base64` is the body, and `class` names a subclass that is already imported.
In `meta` and `cb_kwargs`, a value that JSON lacks is written as `{"$": [kind, content]}`.
"""

from base64 import b64decode, b64encode
from inspect import ismethod
from typing import Any

from scrapy import Request, Spider

from dedupsite.frontier.scrapy.values import class_name, loaded_class, pack, unpack

FORMAT = 1

_USUAL = {"method": "GET", "encoding": "utf-8", "priority": 0, "dont_filter": False}
_EMPTY = ("cookies", "meta", "flags", "cb_kwargs")
_CALLBACKS = ("callback", "errback")
_APART = ("url", "headers", "body", *_CALLBACKS)


def to_item(request: Request, spider: Spider) -> dict[str, Any]:
    """Leaves out what is as usual. Raises ValueError."""
    item: dict[str, Any] = {"url": request.url}
    if type(request) is not Request:
        item["class"] = class_name(type(request), Request)
    if request.headers:
        item["headers"] = {
            name.decode("latin-1"): [value.decode("latin-1") for value in values]
            for name, values in request.headers.items()
        }
    if request.body:
        item["body_base64"] = b64encode(request.body).decode()
    for name in _CALLBACKS:
        if (method := getattr(request, name)) is not None:
            item[name] = _name_of(method, spider)
    for name in request.attributes:
        if name not in _APART:
            value = getattr(request, name)
            if value if name in _EMPTY else name not in _USUAL or value != _USUAL[name]:
                try:
                    item[name] = pack(value)
                except RecursionError:
                    raise ValueError(f"its {name} contains itself") from None
    return item


def to_request(item: Any, priority: int, spider: Spider) -> Request:
    """Takes a bare URL too. An item from another program can make this raise anything."""
    if isinstance(item, str):
        item = {"url": item}
    if not isinstance(item, dict) or "url" not in item:
        raise ValueError("it is neither a URL nor an object with one")
    if item.get("format", FORMAT) != FORMAT:
        raise ValueError(f"it has format {item['format']}, and this dedupsite reads {FORMAT}")
    kind = loaded_class(item["class"], Request) if "class" in item else Request
    fields = {
        name: unpack(value)
        for name, value in item.items()
        if name in kind.attributes and name != "headers"
    }
    fields.setdefault("priority", priority)
    if "body_base64" in item:
        fields["body"] = b64decode(item["body_base64"])
    if "headers" in item:
        fields["headers"] = {
            name.encode("latin-1"): [
                value.encode("latin-1") for value in ([given] if isinstance(given, str) else given)
            ]
            for name, given in item["headers"].items()
        }
    for name in _CALLBACKS:
        if fields.get(name) is not None:
            fields[name] = _method(fields[name], spider)
    return kind(**fields)


def _name_of(method: Any, spider: Spider) -> str:
    name = getattr(method, "__name__", "")
    # Its own name is nearly always right, and spares the search for an alias.
    for candidate in [name] if getattr(spider, name, None) == method else dir(type(spider)):
        if getattr(spider, candidate, None) == method and _method(candidate, spider):
            return candidate
    raise ValueError(f"{method!r} is no method of the spider")


def _method(name: str, spider: Spider) -> Any:
    method = getattr(spider, name, None)
    if name.startswith("__") or not ismethod(method) or method.__self__ is not spider:
        raise ValueError(f"the spider has no method {name!r}")
    return method
