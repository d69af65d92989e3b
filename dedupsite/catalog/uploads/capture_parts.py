"""Has free workers turn an upload's WARC captures into records, and compress their texts.

Runs and results cross Redis as JSON with bytes attached. Only the import stores anything.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext_noop

from dedupsite.catalog.records.documents import Precompressed, compressed
from dedupsite.jobs.lease import Lease
from dedupsite.readers import Detail, Document
from dedupsite.readers.fields.headers import Headers
from dedupsite.readers.formats.warc_runs import Capture, Result, Run, results_of
from dedupsite.readers.records import Record
from filters.messages import as_stored, from_stored
from filters.responses import Response

if TYPE_CHECKING:  # The embedded mode starts faster without the client of Redis.
    from dedupsite.jobs.exchange import Exchange

KIND = gettext_noop("import: read pages")


class WorkerHelpers:
    run_bytes = 256 * 1024  # A few hundredths of a second, beside which Redis costs little.

    def __init__(self, exchange: "Exchange") -> None:
        self._exchange = exchange
        self._runs: dict[int, Run] = {}
        self._done_here: dict[int, list[Result]] = {}

    @property
    def are_at_work(self) -> bool:
        return bool(self._exchange.helpers)

    def offer(self, run: Run) -> int | None:
        if (ticket := self._exchange.offer(lambda: _packed_run(run))) is not None:
            self._runs[ticket] = run
        return ticket

    def results(self, ticket: int, wait: bool) -> list[Result] | None:
        while wait and (taken_back := self._exchange.wait(ticket)) not in (None, ticket):
            self._done_here[taken_back] = results_of(self._runs[taken_back])
        if self._exchange.is_awaited(ticket):
            return None
        del self._runs[ticket]
        answer = self._exchange.answer(ticket)
        return _unpacked_results(answer) if answer else self._done_here.pop(ticket, [])


@contextmanager
def free_workers(lease: Lease) -> Iterator[WorkerHelpers | None]:
    """Give None where there is no Redis. No part job outlives the block."""
    if not settings.REDIS_URL:
        yield None
        return
    from dedupsite.jobs.exchange import Exchange

    with Exchange(lease, KIND) as exchange:
        yield WorkerHelpers(exchange)


def read_pages(lease: Lease, channel: str) -> None:
    from dedupsite.jobs.exchange import serve

    serve(channel, lambda task: _packed_results(results_of(_unpacked_run(task))))


def _packed_run(run: Run) -> bytes:
    described = [(c.number, c.url, c.headers.first_line, c.headers.fields) for c in run.captures]
    return _joined([run.wanted, described], [capture.block for capture in run.captures])


def _unpacked_run(message: bytes) -> Run:
    (wanted, described), blocks = _split(message)
    captures = [
        Capture(number, url, Headers(first_line, list(map(tuple, fields))), next(blocks))
        for number, url, first_line, fields in described
    ]
    return Run(wanted, captures)


def _packed_results(results: list[Result]) -> bytes:
    """A capture's method and body are not among them: its request record gives those later."""
    described, texts = [], []
    for (line, url, detail, rejection, _), unpacked, warnings in results:
        assert detail
        response, document = detail.response, detail.document
        texts += [response.outline if response else "", document.text if document else ""]
        facts = response and response._replace(outline="")
        said = as_stored([rejection, list(map(list, warnings))])
        described.append((line, url, detail.columns, facts, bool(document), unpacked, said))
    return _joined(described, [bytes(compressed(text)) for text in texts])


def _unpacked_results(message: bytes) -> list[Result]:
    (described, texts), results = _split(message), []
    for line, url, columns, facts, has_document, unpacked, said in described:
        outline, text = Precompressed.of(next(texts)), Precompressed.of(next(texts))
        detail = Detail(
            columns,
            document=Document(text) if has_document else None,
            response=facts and Response(*facts)._replace(outline=outline),
        )
        rejection, warnings = from_stored(said)
        record = Record(line, url, detail, rejection)
        results.append(Result(record, unpacked, list(map(tuple, warnings))))
    return results


def _joined(values: object, attached: list[bytes]) -> bytes:
    return b"".join([json.dumps([values, list(map(len, attached))]).encode(), b"\n", *attached])


def _split(message: bytes) -> tuple[Any, Iterator[bytes]]:
    values, sizes = json.loads((file := BytesIO(message)).readline())
    return values, map(file.read, sizes)
