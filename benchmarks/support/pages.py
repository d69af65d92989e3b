"""The admin's pages over HTTP: on a small site beside a large one, and during an import."""

import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

from benchmarks.support.measure import DEDUPSITE, PYTHON, measure, print_row
from benchmarks.support.servers import HOST, celery_worker, query, use_site
from dedupsite.stack import services
from dedupsite.stack.processes import Group

PASSES = 9
_CSRF = "a" * 32

Form = dict[str, str] | None


class Visitor:
    def __init__(self, home: Path, port: int) -> None:
        self.home, self._port = home, port
        self.plan = json.loads(subprocess.check_output([*PYTHON, "benchmarks.support.visits"]))
        pages = {name: (path, None) for name, path in self.plan["pages"].items()}
        self.readings: dict[str, tuple[str, Form]] = pages | self.plan["searches"]
        self.errors, self.page = 0, ""

    def seconds(self, path: str, form: Form) -> float:
        headers = {
            "Cookie": f"dedupsite_session={self.plan['session']}; dedupsite_csrf={_CSRF}",
            "X-CSRFToken": _CSRF,
            "Content-Type": "application/x-www-form-urlencoded",
        }
        server, started = HTTPConnection(HOST, self._port), time.perf_counter()
        server.request("GET" if form is None else "POST", path, urlencode(form or {}), headers)
        response = server.getresponse()
        self.page = response.read().decode()
        seconds = time.perf_counter() - started
        server.close()
        self.errors += response.status not in ((200,) if form is None else (200, 302))
        return seconds

    def counted(self, path: str, form: Form) -> tuple[float, int]:
        """Return a request's time, and how many statements the server got for it."""
        use_site(self.home)
        idle, before = _statements(), _statements()
        return self.seconds(path, form), _statements() - before - (before - idle)

    def decided(self, page: str, path: str) -> tuple[float, int]:
        """As `counted`, for a decision about what the page shows now."""
        self.seconds(page, None)
        version = re.findall(r'name="version" value="([^"]+)"', self.page)[0]
        return self.counted(path, {"choice": "one", "version": version})

    def undo_address(self) -> str:
        use_site(self.home)
        made = query("SELECT id FROM review_decision WHERE undone_at IS NULL")
        if not made:
            sys.exit("a decision was refused")
        return f"{self.plan['log']}{made[0][0]}/undo/"


def _statements() -> int:
    return int(query("SHOW GLOBAL STATUS LIKE 'Questions'")[0][1])


@contextmanager
def visiting(home: Path) -> Iterator[Visitor]:
    use_site(home)
    port = services.free_port(HOST, 0)
    with Group(services.web_server(HOST, port)):
        yield Visitor(home, port)


def compare(small: Path, large: Path) -> None:
    """The two sites take turns at each page, so that the machine's moods hit both alike."""
    found: defaultdict[tuple[str, Path], list[tuple[float, int]]] = defaultdict(list)
    with visiting(small) as one, visiting(large) as other:
        for _ in range(PASSES):
            for name in one.readings:
                for visitor in (one, other):
                    found[name, visitor.home].append(visitor.counted(*visitor.readings[name]))
            for name in one.plan["decisions"]:
                for visitor in (one, other):
                    made = visitor.decided(*visitor.plan["decisions"][name])
                    undone = visitor.counted(visitor.undo_address(), {})
                    found[f"Deciding {name}", visitor.home].append(made)
                    found[f"Undoing {name}", visitor.home].append(undone)
    if one.errors or other.errors:
        sys.exit("some pages gave an error")
    print_row("Page", "Small, ms", "Large, ms", "Ratio", "Queries, small", "Large", head=True)
    for name in dict.fromkeys(name for name, _ in found):
        # A count may be one off, when the server sees a connection close late.
        (a, a_queries), (b, b_queries) = (
            map(median, zip(*found[name, home], strict=True)) for home in (small, large)
        )
        print_row(name, 1000 * a, 1000 * b, f"{b / a:.2f}", a_queries, b_queries)


def during_import(home: Path, path: str) -> None:
    """One person goes through all pages, while Celery imports into the same collection."""
    with visiting(home) as visitor, celery_worker(1):
        requests = list(visitor.readings.values())
        idle = [visitor.seconds(*request) for request in requests * (1 + PASSES)][len(requests) :]
        measure(*DEDUPSITE, "dedup", path, "--collection=benchmark", "--background")
        while _import_state() == "waiting":
            time.sleep(0.1)
        busy = []
        for request in cycle(requests):
            busy.append(visitor.seconds(*request))
            if len(busy) > 1 and _import_state() != "running":
                break
    usual = quantiles(idle, n=20)[-1]
    print_row("Site", "Requests", "Median, ms", "95th percentile, ms", "Ratio", head=True)
    for name, times in (("Idle", idle), ("Importing", busy)):
        slow = quantiles(times, n=20)[-1]
        print_row(name, len(times), 1000 * median(times), 1000 * slow, f"{slow / usual:.2f}")
    print(f"\nRequests that failed: {visitor.errors}. The import is {_import_state()}.")


def _import_state() -> str:
    return str(query("SELECT state FROM jobs_job WHERE kind = 'import' ORDER BY id DESC")[0][0])
