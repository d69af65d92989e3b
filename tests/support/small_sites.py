"""Small made-up sites whose template can change with each fetch, and that have no tracking URLs."""

import random
from datetime import datetime, timedelta

from benchmarks.inputs.warcs import SITE, Fetch
from similarity.analysis.results import analyze_sites, judged_urls
from similarity.analysis.sites import Options
from tests.support.crawls import crawl_of

START = datetime(2026, 1, 5, 10)
SECONDS_BETWEEN_FETCHES = 67
NAMES = ["alder", "birch", "cedar", "damson", "elder", "fir"]
MENU = '<a href="/">Start</a> <a href="/about">About us</a> <a href="/help">Help</a>'
TEMPLATES = {
    "marked up": "<header><nav>{menu}</nav></header>{above}<main>{main}</main>{below}",
    "plain": '<div class="k">{menu}</div>{above}<div class="m">{main}</div>{below}',
}
_WORDS = [a + b for a in ("bar", "le", "ro", "se", "wo") for b in ("k", "af", "ot")]


def paragraphs(seed, count=3):
    chance = random.Random(seed)
    return "".join(f"<p>{' '.join(chance.choices(_WORDS, k=30))}.</p>" for _ in range(count))


def article(name):
    return f"<h1>{name.title()}</h1>{paragraphs(name)}"


class SmallSite:
    """`above` and `below` make parts of the template from a fetch's number, time and path."""

    def __init__(self, template="marked up", above=None, below=None, names=NAMES):
        self._template, self._parts = TEMPLATES[template], (above, below)
        self.records = []
        for name in names:
            self.add(f"/trees/{name}", article(name), name.title())

    @property
    def time(self):
        return START + timedelta(seconds=SECONDS_BETWEEN_FETCHES * len(self.records))

    def add(self, path, main, title="", head="", **more):
        number = len(self.records)
        above, below = (part(number, self.time, path) if part else "" for part in self._parts)
        body = self._template.format(menu=MENU, above=above, main=main, below=below)
        return self.add_whole(path, body, f"{title} | Trees", head, **more)

    def add_whole(self, path, body, title="", head="", **more):
        page = f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body>"
        return self.add_fetch(Fetch(SITE + path, page, **more))

    def add_fetch(self, fetch):
        stamp = f"{self.time:%Y-%m-%dT%H:%M:%SZ}".encode()
        self.records.append(fetch.as_warc().replace(b"2026-01-05T10:00:00Z", stamp, 1))
        return self

    @property
    def warc(self):
        return b"".join(self.records)

    def verdicts(self, purpose="pages"):
        options = Options(purpose=purpose)
        with crawl_of(self.warc) as crawl:
            urls = list(judged_urls(analyze_sites(crawl, options), options))
        paths = {url.id: url.url.removeprefix(SITE) for url in urls}
        return {
            paths[u.id]: u.verdict._replace(stand_in=paths.get(u.verdict.stand_in)) for u in urls
        }

    def gone(self, purpose="pages"):
        """Return the stand-in of each path that goes, which is None if it is excluded."""
        return {p: v.stand_in for p, v in self.verdicts(purpose).items() if v.stand_in != p}

    def kinds(self):
        kinds = {path: verdict.kind for path, verdict in self.verdicts().items()}
        return {p: kind for p, kind in kinds.items() if p.removeprefix("/trees/") not in NAMES}


def canonical(path):
    return f'<link rel="canonical" href="{SITE}{path}">'


NOINDEX = '<meta name="robots" content="noindex">'
SIGN_IN = (
    '<h1>Anmelden</h1><form><input name="u"><input type="password"><button>Los</button></form>'
)
REPLY_FORM = "<form><label>Comment</label><textarea></textarea><input><input></form>"
