"""Decides which records are new in a keyspace, and stores all that follows from it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from dedupsite.catalog import sql
from dedupsite.catalog.models import Host
from dedupsite.dedup.keys import KeyedBatch
from filters.urls.canonical import host_of
from filters.urls.fingerprints import fingerprint


def host_key(host: str) -> int:
    return int.from_bytes(fingerprint(host)[:8], "big", signed=True)


NO_HOST = host_key("")  # That of documents without a URL.


def hosts_of(keyed: KeyedBatch) -> list[str]:
    return [host_of(url) if url else "" for url in keyed.canonicals]


def store_verdicts(
    keyspace: int,
    places: Sequence[int],
    fingerprints: Sequence[bytes],
    hosts: Sequence[str],
    meanwhile: Callable[[], None] = lambda: None,
) -> tuple[list[int], int]:
    """Store each record as a URL or a duplicate; return the URLs' places and the others' count.

    Records with an empty fingerprint are passed over. The caller is the keyspace's only writer,
    and gives places in rising order, above all that it holds. `meanwhile` is called while the
    fingerprints are being looked up.
    """
    answer = sql.ask_places_of(keyspace, set(fingerprints) - {b""})
    meanwhile()
    keys = {host: host_key(host) for host in set(hosts)}
    firsts = answer()
    urls, duplicates, url_hosts, duplicate_hosts = [], [], [], []
    for place, digest, host in zip(places, fingerprints, hosts, strict=True):
        if not digest:
            continue
        first = firsts.setdefault(digest, place)
        if first == place:
            urls.append((place, digest, keys[host]))
            url_hosts.append(host)
        else:
            duplicates.append((place, first))
            duplicate_hosts.append(host)
    sql.insert_urls(keyspace, urls)
    sql.insert_duplicates(keyspace, duplicates)
    sql.add_repeats(keyspace, Counter(first for _, first in duplicates))
    new, repeated = Counter(url_hosts), Counter(duplicate_hosts)
    sql.add_to_hosts(keyspace, [(keys[h], new[h], repeated[h], h[:255]) for h in new | repeated])
    return [place for place, _, _ in urls], len(duplicates)


def take_from_hosts(keyspace: int, urls: Mapping[int, int], duplicates: Mapping[int, int]) -> None:
    """Subtract from the totals of hosts, given by key, and drop those that have no URL left."""
    keys = {*urls, *duplicates}
    sql.add_to_hosts(keyspace, [(k, -urls.get(k, 0), -duplicates.get(k, 0), "") for k in keys])
    Host.objects.filter(keyspace=keyspace, urls=0).delete()
