"""The work of one round, in stages that each run one kind of job."""

import json
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from itertools import zip_longest
from typing import NamedTuple

from django.contrib.auth.models import User

from benchmarks.inputs.corpus import documents
from benchmarks.inputs.lists import crawl_like
from dedupsite.catalog.models import Collection
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.review.decisions.decide import decide
from dedupsite.review.decisions.traps import exclude_trap, listed_traps
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.filters import Filter, current_clustering
from drill.client import Client, accepted
from filters.rules import Rules

PRESET = "trackers"


class Stage(NamedTuple):
    kind: str
    start: Callable[[], None] | None = None  # Without one, it follows the stage before by itself.


@cache
def files() -> dict[str, bytes]:
    """Return a list with bad lines, and a crawl that overlaps it and has pages, with copies."""
    urls = list(crawl_like(45_000))
    lines = [url if number % 997 else "mailto:nobody" for number, url in enumerate(urls[:35_000])]
    rows: list[dict[str, object]] = []
    for url, page in zip_longest(urls[30_000:], documents(2000)):
        rows.append({"url": url})
        for ending in ("", "?ref=a", "?ref=b") if page else ():
            rows.append({"url": page["url"] + ending, "status": 200, "text": page["text"]})
    return {
        "list.txt": "\n".join(lines).encode(),
        "crawl.jsonl": "\n".join(map(json.dumps, rows)).encode(),
    }


class Round:
    def __init__(self, client: Client, name: str) -> None:
        self.name, self._client = name, client
        self.offered: set[str] = set()  # The digest of each download that the export gave.
        self._export: int | None = None
        client.post("/collections", {"name": name})
        self.stages = [
            Stage("import", lambda: self._upload("list.txt")),
            Stage("analyze"),
            Stage("cluster"),
            Stage("import", lambda: self._upload("crawl.jsonl")),
            Stage("analyze"),
            Stage("cluster"),
            Stage("compare", self._compare),
            Stage("analyze", self._prefer_the_shortest),
            Stage("cluster"),
            Stage("cluster", self._exclude_trap),
            Stage("change rules", self._decide_and_rekey),
            Stage("analyze"),
            Stage("cluster"),
            Stage("export", self._start_export),
        ]

    @property
    def collection(self) -> Collection:
        return Collection.objects.named(self.name).get()

    def try_download(self) -> None:
        if self._export:
            status, content = self._client.get(f"/exports/{self._export}/file")
            if status == 200:
                self.offered.add(sha256(content).hexdigest())

    def _upload(self, name: str) -> None:
        accepted(*self._client.upload(self.name, name, files()[name]))

    def _compare(self) -> None:
        old, new = self.collection.uploads.order_by("pk").values_list("pk", flat=True)
        self._client.post(f"/collections/{self.name}/comparisons", {"old": old, "new": new})

    def _prefer_the_shortest(self) -> None:
        """Every site is judged again."""
        self._client.post(f"/collections/{self.name}/advice", {"prefer": "shortest"})

    def _exclude_trap(self) -> None:
        key = listed_traps(collection := self.collection)[0][0]
        exclude_trap(collection, key, User.objects.get(username="admin"))

    def _decide_and_rekey(self) -> None:
        """A re-key has to carry the decision over."""
        collection = self.collection
        clustering = current_clustering(collection)
        assert clustering
        largest = Filter("template").select(clustering).order_by("-size", "representative")[0]
        decision = Decision(collection=collection, action=Action.KEEP, drop_different=True)
        decide(decision, largest.pk, largest.version)
        start_rekey(collection.pk, Rules.of(PRESET))

    def _start_export(self) -> None:
        wanted = {"what": "kept", "format": "csv"}
        self._export = self._client.post(f"/collections/{self.name}/exports", wanted)["id"]
