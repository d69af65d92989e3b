"""Chooses a text filter's store by URL."""

from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode

from filters.seen.errors import FilterError
from filters.seen.opening import DEFAULT_NAME, REDIS_SCHEMES, check_name, converted, scheme_of
from filters.server_urls import UNREADABLE, spills_password
from similarity.text_filter.disk import DiskStore
from similarity.text_filter.filter import TextFilter
from similarity.text_filter.store import MemoryStore, Store


def open_text_filter(
    url: str, *, name: str | None = None, threshold: float | None = None
) -> TextFilter:
    """Open the filter of near-duplicate texts at this URL, and create it if need be.

    `threshold` is the least Jaccard similarity of a near-copy, 0.5 for a new filter. A stored
    filter keeps its own; giving another is an error. Both options can also stand in the URL's
    query. Raises FilterError, or ValueError for a bad URL or option.
    """
    scheme = scheme_of(url, ("memory", "disk", *REDIS_SCHEMES))
    address, _, query = url.partition("://")[2].partition("?")
    options = dict(parse_qsl(query, keep_blank_values=True))
    its_name, its_threshold = options.pop("name", DEFAULT_NAME), options.pop("threshold", None)
    name = its_name if name is None else name
    wanted = its_threshold if threshold is None else threshold
    try:
        check_name(name)
        given = {} if wanted is None else {"threshold": converted("threshold", float, wanted)}
        return TextFilter(_store(scheme, address, options, name), given)
    except (ValueError, FilterError):
        if scheme in REDIS_SCHEMES and spills_password(address, options):
            raise ValueError(UNREADABLE) from None
        raise


def _store(scheme: str, address: str, options: dict[str, str], name: str) -> Store:
    if scheme in REDIS_SCHEMES:
        from similarity.text_filter.redis import RedisStore

        return RedisStore(f"{scheme}://{address}?{urlencode(options)}", name)
    if options:
        raise ValueError(f"{scheme}:// has no option {min(options)!r}; it takes name, threshold")
    if scheme == "memory":
        if address:
            raise ValueError("memory:// takes no path, since it stores nothing")
        return MemoryStore()
    if not address:
        raise ValueError("the URL names no folder, as in disk:///var/crawl/texts")
    return DiskStore(Path(unquote(address)).absolute(), name)
