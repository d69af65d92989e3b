"""One client posting batches of 1,000 to `check` on MariaDB, beside scrapy-redis's filter."""

import json
import os
import subprocess
import time
from http.client import HTTPConnection
from itertools import islice
from uuid import uuid4

from benchmarks.support.measure import DEDUPSITE, PYTHON, given_list, measure
from benchmarks.support.servers import HOST, scratch_site
from dedupsite.stack import services
from dedupsite.stack.processes import Group

BATCH = 1000


def post(server: HTTPConnection, token: str, path: str, body: object) -> dict[str, list[dict]]:
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": str(uuid4())}
    server.request("POST", f"/api/v1{path}", json.dumps(body).encode(), headers)
    response = server.getresponse()
    answer: dict[str, list[dict]] = json.load(response)
    assert response.status < 300, answer
    return answer


def check_all(path: str, port: int, token: str) -> tuple[float, int]:
    """Return the seconds that the list takes, and how many of its URLs are new."""
    server, new = HTTPConnection(HOST, port), 0
    started = time.perf_counter()
    post(server, token, "/collections", {"name": "benchmark"})
    with open(path, encoding="utf-8") as lines:
        while urls := [line.strip() for line in islice(lines, BATCH)]:
            answer = post(server, token, "/collections/benchmark/check", {"urls": urls})
            new += sum(result["status"] == "new" for result in answer["results"])
    return time.perf_counter() - started, new


def new_token() -> str:
    measure(*DEDUPSITE, "createsuperuser", "--no-input", "--username=a", "--email=a@example.com")
    return subprocess.check_output([*DEDUPSITE, "token", "create", "a"], text=True).strip()


def main() -> None:
    path, records = given_list(__doc__)
    with scratch_site():
        token, port = new_token(), services.free_port(HOST, 0)
        # No worker runs, so the time leaves out the clustering, as that of an import does.
        with Group(services.web_server(HOST, port)):
            seconds, new = check_all(path, port, token)
        peer = measure(*PYTHON, "benchmarks.support.peers", path, os.environ["REDIS_URL"])
    print("| Run | URLs/s | New | Ratio to the peer |\n|" + " --- |" * 4)
    print(f"| `check` | {records / seconds:,.0f} | {new:,} | {peer.seconds / seconds:.1f} |")
    print(f"| scrapy-redis's dupefilter | {records / peer.seconds:,.0f} | {peer.lines:,} | |")


if __name__ == "__main__":
    main()
