"""Each host's boilerplate, as one clustering stores it."""

from collections.abc import Collection as Several

import numpy as np

from dedupsite.catalog.models import NO_HOST, Text
from dedupsite.catalog.records import texts_by_host, texts_of
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review import sql
from dedupsite.review.clustering.text_groups import leaders_of, queue_texts
from dedupsite.review.models import Boilerplate, Clustering
from filters.compiling import Array
from filters.urls.spelling import mask_in_prose
from similarity.texts.boilerplate import NONE, boilerplate_of, common_words, sample_of, stage_of

_MOST_CACHED_BYTES = 100_000_000
_EXCERPT, _EXCERPT_SOUGHT_IN = 160, 50_000


class Boilerplates:
    """Reads the boilerplate of texts, and remembers that of recent hosts."""

    def __init__(self, clustering: Clustering) -> None:
        self._clustering = clustering
        self._known: dict[int, Array] = {}
        self._bytes = 0

    def of_texts(self, numbers: Several[int]) -> dict[int, Array]:
        hosts = dict(bulk.rows_at(Text, self._clustering.collection_id, numbers, "host_key"))
        known = self.of_hosts(set(hosts.values()))
        return {n: known[hosts[n]] if n in hosts else NONE for n in numbers}

    def of_hosts(self, hosts: set[int]) -> dict[int, Array]:
        if self._bytes > _MOST_CACHED_BYTES:
            self._known, self._bytes = {}, 0
        if missing := hosts - self._known.keys():
            rows = Boilerplate.objects.filter(clustering=self._clustering, host_key__in=missing)
            found = dict(rows.values_list("host_key", "shingles"))
            self._known.update({host: as_array(found.get(host, b"")) for host in missing})
            self._bytes += sum(map(len, found.values())) + 100 * len(missing)
        return {host: self._known[host] for host in hosts}


def as_array(shingles: bytes | memoryview) -> Array:
    return np.frombuffer(shingles, ">u8").astype(np.uint64) if shingles else NONE


def outgrown_hosts(clustering: Clustering, first: int, last: int) -> list[int]:
    """Return the hosts that the texts at these places bring to 20, or to another doubling."""
    counts = texts_by_host(clustering.collection_id, first, last)
    stored = Boilerplate.objects.filter(clustering=clustering)
    stages = dict(stored.values_list("host_key", "stage"))
    return [h for h, count in counts if h != NO_HOST and stage_of(count) > stages.get(h, 0)]


def renew(lease: Lease, clustering: Clustering, hosts: list[int], last: int) -> None:
    """Work the hosts' boilerplate out. A step that changes one also queues its texts."""
    collection, lease.job.total = clustering.collection_id, len(hosts)
    for host in hosts[lease.job.done :]:
        texts = Text.objects.filter(collection=collection, host_key=host, place__lte=last)
        sizes = dict(texts.order_by("place").values_list("place", "characters"))
        numbers = list(sizes)
        sample = [numbers[n] for n in sample_of(len(numbers), sum(sizes.values()))]
        shingles = boilerplate_of(t for lot in texts_of(collection, sample) for t in lot.values())
        changed = not np.array_equal(shingles, Boilerplates(clustering).of_hosts({host})[host])
        matched = leaders_of(clustering, numbers) if changed else {}
        # Those that follow its texts, on any host, have been compared with what no longer holds.
        again = {*matched, *sql.followers_of(clustering.pk, matched)}
        row = (host, stage_of(len(numbers)), bytearray(shingles.astype(">u8").tobytes()))
        with lease.step() as job:
            update = bulk.or_update("clustering_id, host_key", "stage shingles")
            bulk.insert(Boilerplate, clustering.pk, "host_key stage shingles", [row], update)
            queue_texts(clustering, again)
            job.done += 1


def excerpts(clustering: Clustering, numbers: Several[int]) -> dict[int, str]:
    """Return the start of each text, from its first word that is not boilerplate."""
    common, found = Boilerplates(clustering).of_texts(numbers), {}
    for texts in texts_of(clustering.collection_id, numbers):
        for number, whole in texts.items():
            # Masked before it is cut, since half a URL would not be known for one.
            text, start = mask_in_prose(whole), 0
            if len(common[number]):
                _, edges, ignored = common_words(text[:_EXCERPT_SOUGHT_IN], common[number])
                start = edges[np.argmin(ignored), 0] if len(edges) else 0
            words = " ".join(text[start : start + 10 * _EXCERPT].split())
            found[number] = words[:_EXCERPT] + "…" * (len(words) > _EXCERPT)
    return found
