"""The purpose `endpoints`, for the requests that are more than a GET of their URL."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from filters.urls.canonical import split_canonical
from similarity.analysis.sites import DistinctUrl, Options, Request
from similarity.pages import evidence
from similarity.pages.verdicts import Verdict
from similarity.urls.params import gather
from similarity.urls.shapes import Names, Shaper
from similarity.urls.templates import shapes_of


def repeated_endpoints(requests: Sequence[Request], options: Options) -> Iterator[DistinctUrl]:
    """Yield the requests that go. One stays for each method, template and set of names.

    It is the first of those that have all the names, in the query and in the body.
    """
    shaper, firsts = Shaper(options.shapes, options.rules), dict[bytes, Request]()
    for request in requests:
        firsts.setdefault(request.key, request)
    shapes = shapes_of(shaper, (request.record[4] for request in firsts.values()))
    endpoints = defaultdict[tuple[object, ...], dict[Names, list[Request]]](dict)
    for request, shape in zip(firsts.values(), shapes, strict=True):
        assert shape
        values, names = _of_body(request, shaper)
        alike = endpoints[request.method, shape[0], request.body.kind, values]
        alike.setdefault(tuple(sorted({*shape[1], *names})), []).append(request)
    for alike in endpoints.values():
        for all_names, name_sets in gather(alike).items():
            kept = alike[all_names][0].record[0]
            for request in (each for names in name_sets for each in alike[names]):
                number, _, url, _, canonical = request.record
                if number != kept:
                    verdict = Verdict(number, "", kept, evidence.ENDPOINT)
                    yield DistinctUrl(number, number, url, canonical, verdict)


def _of_body(request: Request, shaper: Shaper) -> tuple[str, list[str]]:
    """Return its significant pairs, and its other names, which none in a query can equal."""
    pairs = [f"{_quoted(name)}={_quoted(value)}" for name, value in request.body.pairs]
    as_query = split_canonical(request.record[4])._replace(pairs=pairs).joined()
    _, _, values, names = shaper.parts(as_query)
    return values, [f" {name}" for name in names]


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")
