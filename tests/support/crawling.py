"""A site on loopback, and real Scrapy processes that crawl it."""

import random
import re
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.commands import ROOT

EXAMPLE = ROOT / "examples" / "spider.py"
QUIET = {"TELNETCONSOLE_ENABLED": 0, "REMOTE_CONTROL_ENABLED": 0, "HTTPPROXY_ENABLED": 0}
SPELLINGS = [
    "/page/{}?a=1&b=2",
    "/page/{}?b=2&a=1",
    "/p%61ge/{}?a=%31&b=2",
    "/x/../page/{}?a=1&&b=2",
    "/page/{}?a=1&b=2#top",
    "/page/{}?utm_source=x&a=1&b=2",
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.hits.append((self.headers["User-Agent"], unquote(self.path), body))
        site.before_answer(self.headers["User-Agent"])
        status, headers, text = site.answer(unquote(self.path))
        with suppress(OSError):  # The crawler was killed.
            self.send_response(status)
            for name, value in {"Content-Type": "text/html", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Each page has one parent, so a lost request loses a branch. It also links to older pages."""

    request_queue_size = 128

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.hits, self.special = pages, [], {}
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.start = self.address + SPELLINGS[0].format(0)

    def before_answer(self, agent):
        pass

    def answer(self, path):
        if answers := self.special.get(path):
            return answers.pop(0) if answers[1:] else answers[0]
        if not (found := re.search(r"/page/(\d+)", path)):
            return 200, {}, ""
        rng = random.Random(number := int(found[1]))
        children = range(3 * number + 1, min(3 * number + 4, self.pages))
        targets = [*children, *children, *rng.choices(range(number + 1), k=3)]
        return (
            200,
            {},
            "".join(f'<a href="{rng.choice(SPELLINGS).format(n)}">x</a>' for n in targets),
        )

    def fetched(self):
        found = (re.search(r"/page/(\d+)", path) for _, path, _ in list(self.hits))
        return Counter(int(each[1]) for each in found if each)

    def once_each(self):
        return self.fetched() == Counter(range(self.pages))


@contextmanager
def serving(pages):
    with Site(pages) as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def crawler(processes, site, spider=EXAMPLE, start=None, **settings):
    given = [f"--set={k}={v}" for k, v in ({"LOG_LEVEL": "INFO"} | QUIET | settings).items()]
    return processes.start("scrapy", "runspider", spider, f"-asite={start or site.start}", *given)


def finished(processes, process, reason="finished"):
    """Wait for the crawler, and return its log."""
    assert process.wait(90) == 0
    log = processes.output(process)
    assert f"Spider closed ({reason})" in log
    return log


def stat(log, name):
    found = re.search(rf"'{name}': (\d+)", log)
    return int(found[1]) if found else 0


def stall(site, agent, after):
    """Return two events: the first is set when an answer is held up, and the second ends that."""
    stalled, over = threading.Event(), threading.Event()

    def before_answer(asker):
        if agent in (asker, None) and len(site.hits) > after:
            stalled.set()
            over.wait(90)

    site.before_answer = before_answer
    return stalled, over
