"""Small crawls, and what `clean` makes of them."""

import io
import json
import random
from itertools import islice

from benchmarks.inputs.warcs import SITE, Fetch, fetches, framed
from dedupsite.dedup.pages import Crawl
from dedupsite.dedup.run import Run
from dedupsite.readers import read_batches
from filters.rules import Rules
from similarity.pages.advice import advise
from similarity.urls.shapes import ShapeOptions

PROSE = "<p>Stoneware, glazed by hand and fired twice in a small workshop by the river.</p>"


def site(count=150):
    """It ends with a whole page, so that each copy's best URL is there."""
    some = list(islice(fetches(paragraphs=2), count))
    return [fetch for fetch in some if fetch.page != some[-1].page]


def fetch(path, own=PROSE, title="A page", **options):
    return Fetch(SITE + path, framed(title, own, random.Random(path), **options))


def warc(crawl):
    return b"".join(each if isinstance(each, bytes) else each.as_warc() for each in crawl)


def rows(*fields):
    """JSON Lines of a path, and then any fields."""
    lines = ({"url": SITE + path, "status": 200} | own for path, own in fields)
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def advice_on(content, rules=None, prefer="best", purpose="pages"):
    """Return each path's stand-in and reason. The stand-in of one that is excluded is None."""
    rules = rules or Rules()
    batches = (("", batch) for batch in read_batches(io.BytesIO(content), responses=True))
    with Crawl(rules) as crawl:
        for outcomes in Run(rules).in_memory(batches):
            crawl.add(outcomes)
        advice = advise(crawl.visits, crawl.verdicts(prefer), purpose, rules, ShapeOptions())
    paths = [visit.url.removeprefix(SITE) for visit in crawl.visits]
    return {
        path: (None if to is None else paths[to], reason)
        for path, (to, reason) in zip(paths, advice, strict=True)
    }


def gone(content, **options):
    return {p: to for p, (to, _) in advice_on(content, **options).items() if to != p}
