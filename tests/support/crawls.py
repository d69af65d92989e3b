"""Small crawls, and what `clean` makes of them."""

import io
import json
import random
from contextlib import contextmanager
from itertools import islice

from benchmarks.inputs.warcs import SITE, Fetch, fetches, framed
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.run import parsed_batches
from dedupsite.readers import read_batches
from filters.rules import Rules
from similarity.analysis.results import analyze_sites, judged_urls
from similarity.analysis.sites import Options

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


@contextmanager
def crawl_of(content, rules=None):
    rules = rules or Rules()
    batches = (("", batch) for batch in read_batches(io.BytesIO(content), responses=True))
    with Crawl(rules) as crawl:
        for _, parsed in parsed_batches(batches, rules, None):
            crawl.add(parsed)
        yield crawl


def advice_on(content, rules=None, prefer="best", purpose="pages"):
    """Return each path's stand-in and reason. The stand-in of one that is excluded is None."""
    options = Options(rules or Rules(), purpose, prefer)
    with crawl_of(content, rules) as crawl:
        urls = sorted(judged_urls(analyze_sites(crawl, options), options))
    paths = {url.id: url.url.removeprefix(SITE) for url in urls}
    return {paths[url.id]: (paths.get(url.verdict.stand_in), url.verdict.reason) for url in urls}


def gone(content, **options):
    return {p: to for p, (to, _) in advice_on(content, **options).items() if to != p}
