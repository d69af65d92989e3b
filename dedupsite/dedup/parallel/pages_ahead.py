"""Parses the pages in JSON, HAR and tables on several cores. A WARC's go to `capture_helpers`.

Each helping process reads the whole file, parses only its share of the pages, and sends the
outlines in order. So no page crosses a pipe, any format works, and a full pipe bounds the memory.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial

from dedupsite.dedup.parallel.forks import forked_sender
from dedupsite.readers import Batch
from dedupsite.readers.fields.outline import Markup, page_parser, parse_markup

MAX_HELPERS = 4  # With more, they would only wait for the main process to read the file.
_PAGES_ALONE = 50  # Fewer are parsed before a fork has paid.
_Parsed = tuple[bytes, Markup]


def with_helpers(
    batches: Iterator[Batch], read_again: Callable[[], Iterator[Batch]], helpers: int
) -> Iterator[Batch]:
    """Yield the batches unchanged. `read_again` must open the file anew, and print nothing."""
    streams: list[Iterator[_Parsed]] = []
    count = 0

    def parse(page: str, digest: bytes) -> Markup:
        nonlocal count
        if (count := count + 1) <= _PAGES_ALONE:
            return parse_markup(page, digest)
        if not streams:
            work = (partial(_help, read_again, n, helpers) for n in range(helpers))
            streams.extend(children.enter_context(forked_sender(each)) for each in work)
        if (helper := _helper_of(digest, helpers)) < helpers:
            sent = next(streams[helper], None)
            if sent and sent[0] == digest:  # They differ only if the file is being written.
                return sent[1]
        return parse_markup(page, digest)

    # The parser holds only while these batches are read, and not between them.
    context = copy_context()
    context.run(page_parser.set, parse)
    with ExitStack() as children:
        yield from iter(lambda: context.run(next, batches, None), None)


def _helper_of(digest: bytes, helpers: int) -> int:
    """Copies go to one process. The main one, which is last, has other work and half a share."""
    return int.from_bytes(digest[:2]) % (2 * helpers + 1) // 2


def _help(
    read: Callable[[], Iterator[Batch]], own: int, helpers: int, send: Callable[[_Parsed], None]
) -> None:
    count = 0

    def parse(page: str, digest: bytes) -> Markup:
        nonlocal count
        if (count := count + 1) > _PAGES_ALONE and _helper_of(digest, helpers) == own:
            send((digest, parse_markup(page, digest)))
        return Markup("")

    page_parser.set(parse)
    deque(read(), maxlen=0)
