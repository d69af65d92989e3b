"""Prints a made-up crawl as JSON Lines, with harmless parameters and traps planted on each host."""

import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from filters.rules import Rules

Record = dict[str, Any]

_NAMES = ["ref", "src", "utm_source", "sid", "from_app", "cb", "aff", "trk", "_", "share", "via"]


@dataclass
class Crawl:
    records: list[Record] = field(default_factory=list)
    # By host and parameter, URLs in which it is harmless, and URLs in which it matters.
    harmless: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    traps: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def score(self, rules: Rules) -> tuple[int, int]:
        """Count the harmless parameters that go from all their URLs, and traps that go from any."""

        def gone(planted: dict[tuple[str, str], list[str]]) -> Iterator[list[bool]]:
            return (["?" not in rules.canonical(url) for url in urls] for urls in planted.values())

        return sum(map(all, gone(self.harmless))), sum(map(any, gone(self.traps)))


class _Host:
    def __init__(self, crawl: Crawl, seed: int, number: int, scale: int) -> None:
        self.rng = rng = random.Random(f"{seed} {number}")
        self.crawl, self.name, self.scale = crawl, f"site{number}.example", scale
        self.chinese, self.clock = rng.random() < 0.3, rng.random() < 0.5
        self.head, self.foot = self.prose(rng.randint(20, 300)), self.prose(rng.randint(20, 300))
        self.error, self.wall = self.prose(30), self.prose(40)
        self.with_status, self.failing = rng.random() < 0.3, rng.choice([0, 0.03, 0.08])

    def prose(self, words: int) -> str:
        picks = [int(3000 ** self.rng.random()) for _ in range(words)]
        if self.chinese:
            return "".join(chr(0x4E00 + pick) for pick in picks)
        return " ".join(f"w{pick}" for pick in picks)

    def fetch(self, target: str, body: str, status: int = 200) -> str:
        rng, url = self.rng, f"https://{self.name}{target}"
        if rng.random() < self.failing:
            body, status = self.error, 503
        clock = f"{rng.randrange(24)}:{rng.randrange(60)}:{rng.randrange(60)}" * self.clock
        record: Record = {"url": url, "text": f"{self.head}\n{body}\n{self.foot} {clock}"}
        self.crawl.records.append(record | ({"status": status} if self.with_status else {}))
        return url

    def trap(self, name: str, target: str, body: str, status: int = 200) -> None:
        url = self.fetch(target, body, status)
        self.crawl.traps.setdefault((self.name, name), []).append(url)

    def articles(self, folder: str, names: list[str]) -> None:
        rng = self.rng
        for number in range(rng.randint(16, 40) * self.scale):
            body, path = self.prose(rng.randint(100, 400)), f"/{folder}/{number}"
            if rng.random() < 0.8:
                self.fetch(path, body)
            for name in names:
                for _ in range(rng.choice([0, 1, 1, 2])):
                    url = self.fetch(f"{path}?{name}={rng.randrange(10**6)}", body)
                    self.crawl.harmless.setdefault((self.name, name), []).append(url)

    def traps(self, partly: str) -> None:
        rng, pager = self.rng, self.rng.choice(["page", "pg", "o", "seite"])
        for number in range(8 * self.scale):
            intro, first = self.prose(rng.choice([150, 400, 900])), self.prose(20)
            self.fetch(f"/list/{number}", f"{intro} {first}")
            for page in range(1, rng.randint(3, 5)):
                items = first if page == 1 else self.prose(20)
                self.trap(pager, f"/list/{number}?{pager}={page}", f"{intro} {items}")
            self.fetch(f"/guide/{number}", english := self.prose(150))
            self.trap("lang", f"/guide/{number}?lang=en", english)
            if number % 4 == 0:
                self.trap("lang", f"/guide/{number}?lang=fr", self.prose(150))
            self.trap("id", f"/item?id={number}", self.prose(120))
            self.trap("id", f"/item?id={number + 10**6}", self.error, 404)
            product = self.prose(250)
            for colour in ("red", "blue"):
                self.trap("c", f"/product/{number}?c={colour}", f"{colour} {product}")
            for value in "ab":
                self.trap("doc", f"/private/{number}?doc={value}", f"{self.wall} {number}")
                self.trap(partly, f"/search?{partly}={value}{number}", self.prose(100))

    def one_page(self) -> None:
        body = self.prose(200)
        for number in range(40 * self.scale):
            for name in ("ref", "id"):
                self.trap(name, f"/any/{number // 2}?{name}={number}", f"{body} any {number // 2}")


def generate(seed: int, hosts: int = 50, scale: int = 1) -> Crawl:
    """Hosts differ in language, in how much of a page is frame, and in clocks and failures."""
    crawl = Crawl()
    for number in range(hosts):
        host = _Host(crawl, seed, number, scale)
        if number % 10 == 9:
            host.one_page()
            continue
        names = host.rng.sample(_NAMES, host.rng.randint(1, 3))
        host.articles("blog", [*names, "mode"])
        host.articles("news", names)
        host.traps(partly="mode")
    random.Random(seed).shuffle(crawl.records)
    return crawl


def main(arguments: list[str]) -> Iterator[str]:
    for record in generate(*map(int, arguments or ["1"])).records:
        yield json.dumps(record, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    sys.stdout.writelines(main(sys.argv[1:]))
