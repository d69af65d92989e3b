"""Signatures and whole clustering of texts on one core, beside simhash, rensa and datasketch."""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable
from statistics import fmean
from typing import Any

from datasketch import MinHash, MinHashLSH
from rensa import RMinHash, RMinHashLSH
from simhash import Simhash

from benchmarks.support.shingles import BANDS, HASHES, shingles
from filters.urls.canonical import host_of
from similarity import cluster_texts
from similarity.lsh.methods import Method
from similarity.lsh.signatures import sign
from similarity.texts.shingles import in_lots, shingle_sets

Row = dict[str, Any]


def by_rensa(text: str) -> Any:
    signature = RMinHash(HASHES, 1)
    signature.update(shingles(text))
    return signature


def by_datasketch(texts: list[str]) -> Any:
    return MinHash.generator(([s.encode() for s in shingles(t)] for t in texts), num_perm=HASHES)


def leaders_by(index: Any, signatures: Any) -> list[int]:
    """Join the likest earlier leader whose estimate reaches the threshold, as ours does."""
    leaders = []
    kept: dict[int, Any] = {}
    for n, signature in enumerate(signatures):
        scores = [(signature.jaccard(kept[other]), other) for other in index.query(signature)]
        score, leader = max(scores, default=(0, n))
        if score < 0.5:
            leader, kept[n] = n, signature
            index.insert(n, signature)
        leaders.append(leader)
    return leaders


def ours(rows: list[Row]) -> list[int]:
    leaders, hosts = (
        list(range(len(rows))),
        [host_of(r["url"] + "/") if r.get("url") else None for r in rows],
    )
    for cluster in cluster_texts([row["text"] for row in rows], hosts=hosts):
        for member in cluster.members:
            leaders[member.position] = cluster.representative
    return leaders


def f1_by_language(rows: list[Row], leaders: list[int]) -> str:
    """Precision and recall are those of each document's cluster mates, averaged."""
    found: defaultdict[int, set[int]] = defaultdict(set)
    true: defaultdict[str, set[int]] = defaultdict(set)
    for n, row in enumerate(rows):
        found[leaders[n]].add(n)
        true[row["group"]].add(n)
    scores = []
    for language in sorted({row["lang"] for row in rows}):
        pairs = [
            (found[leaders[n]], true[r["group"]])
            for n, r in enumerate(rows)
            if r["lang"] == language
        ]
        precision, recall = (
            fmean([(len(p[0] & p[1]) - 1) / (len(p[side]) - 1) for p in pairs if len(p[side]) > 1])
            for side in (0, 1)
        )
        scores.append(f"{language} {2 * precision * recall / (precision + recall):.3f}")
    return ", ".join(scores)


def timed(work: Callable[[Any], Any], items: list[Any]) -> tuple[float, Any]:
    """Return the best rate of up to three passes, after a few items to load compiled code."""
    work(items[:100])
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 10:
        started = time.perf_counter()
        result = work(items)
        seconds.append(time.perf_counter() - started)
    return len(items) / min(seconds), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", help="JSON Lines with text, group and lang, and url if any")
    with open(parser.parse_args().labelled, encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    texts = [row["text"] for row in rows]
    signers: dict[str, Callable[[list[str]], Any]] = {
        "dedupsite": lambda some: [sign(shingle_sets(lot), Method.of()) for lot in in_lots(some)],
        "simhash": lambda some: [*map(Simhash, some)],
        "rensa": lambda some: [*map(by_rensa, some)],
        "datasketch": lambda some: [*by_datasketch(some)],
    }
    jobs: dict[str, Callable[[list[Row]], list[int]]] = {
        "dedupsite": ours,
        "rensa": lambda some: leaders_by(
            RMinHashLSH(0.5, HASHES, BANDS), (by_rensa(row["text"]) for row in some)
        ),
        "datasketch": lambda some: leaders_by(
            MinHashLSH(num_perm=HASHES, params=(BANDS, HASHES // BANDS)),
            by_datasketch([row["text"] for row in some]),
        ),
    }
    print("| Work | Texts/s | Ours is faster by | F1 |\n|" + " --- |" * 4)
    rates = {name: timed(signer, texts)[0] for name, signer in signers.items()}
    for name, rate in rates.items():
        print(f"| Signatures: {name} | {rate:,.0f} | {rates['dedupsite'] / rate:.1f} | |")
    results = {name: timed(job, rows) for name, job in jobs.items()}
    for name, (rate, leaders) in results.items():
        ratio, f1 = results["dedupsite"][0] / rate, f1_by_language(rows, leaders)
        print(f"| Whole job: {name} | {rate:,.0f} | {ratio:.1f} | {f1} |")


if __name__ == "__main__":
    main()
