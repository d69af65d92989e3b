"""Writes sitemaps as sitemaps.org defines them. An index expects its files at the site's root."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Protocol
from urllib.parse import quote
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from dedupsite.readers.containers.chunks import file_chunks
from dedupsite.writers.indexable import Indexable, indexable_urls
from dedupsite.writers.tables import Destination, ExportFailed, Page
from filters.messages import Message, gettext_noop
from filters.temporary import temporary_file
from filters.urls.fingerprints import fingerprint

MAX_URLS = 50_000
MAX_BYTES = 50_000_000  # The protocol's 50 MB are 52,428,800 bytes, but not to every validator.
_MAX_NAMED_HOSTS = 10  # In the summary.
_MAX_HOST_IN_A_NAME = 100  # A file's name has at most 255 bytes.
_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<{} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
)
_FRAME_BYTES = len(_HEAD.format("urlset") + "</urlset>\n")


class CleanPages(Protocol):
    destination: Destination

    @property
    def pages(self) -> Iterable[Page]: ...


def as_sitemap(table: CleanPages) -> Iterator[bytes]:
    """Yield the file of the host with the most URLs, once any others have been written beside it.

    Where none can be, yield a ZIP file of them all.
    """
    found, destination = indexable_urls(table.pages), table.destination
    if not found.by_origin:
        causes = _left_out(found) or [gettext_noop("the list is empty")]
        raise ExportFailed(Message("no page is fit for a sitemap: {causes}", causes=causes))
    origins = sorted(found.by_origin, key=lambda origin: -len(found.by_origin[origin]))
    names = {origin: _name_for(origin, destination.name) for origin in origins[1:]}
    names = {origins[0]: destination.name} | names
    destination.summary = _summary(found, names)
    files = (file for o, name in names.items() for file in _files(o, found.by_origin[o], name))
    name, main = next(files)
    if len(names) == 1 and b"<sitemapindex" not in main[:_FRAME_BYTES]:
        yield main
    elif destination.write_beside:
        for name, content in files:
            destination.write_beside(name, [content])
        yield main
    else:
        destination.is_zipped = True
        with temporary_file(destination.scratch) as scratch:
            with ZipFile(scratch, "w", ZIP_DEFLATED) as archive:
                archive.writestr(name, main)
                for name, content in files:
                    archive.writestr(name, content)
            scratch.seek(0)
            yield from file_chunks(scratch)


def _files(origin: str, urls: list[str], name: str) -> Iterator[tuple[str, bytes]]:
    """Yield one host's sitemap, or else its index and then the parts, each with its name."""
    starts, size = [0], _FRAME_BYTES
    for number, length in enumerate(len(_entry("url", url)) for url in urls):
        if number - starts[-1] == MAX_URLS or size + length > MAX_BYTES:
            starts.append(number)
            size = _FRAME_BYTES
        size += length
    names = [name]
    if len(starts) > 1:
        stem, extension = os.path.splitext(name)
        names = [f"{stem}-{number}{extension}" for number in range(1, len(starts) + 1)]
        yield name, _xml("sitemapindex", "sitemap", (f"{origin}/{_quoted(n)}" for n in names))
    for own, start, end in zip(names, starts, [*starts[1:], len(urls)], strict=True):
        yield own, _xml("urlset", "url", urls[start:end])


def _quoted(name: str) -> str:
    return quote(os.fsencode(name))


def _xml(root: str, element: str, urls: Iterable[str]) -> bytes:
    entries = "".join(_entry(element, url) for url in urls)
    return f"{_HEAD.format(root)}{entries}</{root}>\n".encode()


def _entry(element: str, url: str) -> str:
    """A crawl tells when a page was fetched, and not when it changed, so there is no `lastmod`."""
    text = escape(url, {"'": "&apos;", '"': "&quot;"})
    return f"<{element}><loc>{text}</loc></{element}>\n"


def _name_for(origin: str, main: str) -> str:
    """No two origins get one name, and none gets that of another's part."""
    scheme, _, host = origin.partition("://")
    if len(host) > _MAX_HOST_IN_A_NAME or not re.fullmatch(r"[a-z0-9.-]+(:[0-9]+)?", host):
        host = fingerprint(host).hex()
    stem, extension = os.path.splitext(main)
    return f"{stem}-{host.replace(':', '_')}_{scheme}{extension}"


def _summary(found: Indexable, names: dict[str, str]) -> list[str]:
    counts = {origin: len(found.by_origin[origin]) for origin in names}
    kept = sum(counts.values())
    total = kept + found.left_out.total()
    lines: list[str] = [
        Message("URLs in the sitemap: {count} of {total}", count=f"{kept:,}", total=f"{total:,}"),
        *_left_out(found),
    ]
    if not found.is_checked:
        lines.append(
            gettext_noop(
                "Warning: the list has no HTTP statuses, so the sitemap may hold redirects, "
                "errors and noindex pages. A crawl with responses leaves them out"
            )
        )
    for origin, name in list(names.items())[:_MAX_NAMED_HOSTS] if len(names) > 1 else ():
        count = f"{counts[origin]:,}"
        lines.append(Message("{count} of {host} in {name}", count=count, host=origin, name=name))
    if more := len(names) - min(len(names), _MAX_NAMED_HOSTS):
        lines.append(Message("{count} more hosts, each in its own file", count=f"{more:,}"))
    return lines


def _left_out(found: Indexable) -> list[str]:
    reasons = sorted(found.left_out.items(), key=lambda each: (-each[1], each[0]))
    return [Message("{count} left out: {cause}", count=f"{n:,}", cause=why) for why, n in reasons]
