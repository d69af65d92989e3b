"""Writes the WARC of a made-up site, in which each page has some copies.

python -m benchmarks.inputs.warcs FETCHES > crawl.warc.gz
"""

import gzip
import random
import sys
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import NamedTuple

SITE = "https://gazette.example.org"
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
WORDS = ["".join(random.Random(n).choices(_SYLLABLES, k=1 + n % 4)) for n in range(5000)]


class Fetch(NamedTuple):
    url: str
    body: str = ""
    status: int = 200
    headers: Mapping[str, str] = {}
    page: str = ""  # The URL that should be kept for it.

    def as_warc(self, fields: str = "", before: str = "") -> bytes:
        """`fields` go among the record's headers, and `before` ahead of the response."""
        headers = {"Content-Type": "text/html; charset=utf-8", **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        block = f"{before}HTTP/1.1 {self.status} -\r\n{lines}\r\n{self.body}".encode()
        head = (
            f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {self.url}\r\n{fields}"
            f"WARC-Date: 2026-01-05T10:00:00Z\r\nContent-Length: {len(block)}\r\n\r\n"
        )
        return head.encode() + block + b"\r\n\r\n"


def framed(title: str, own: str, chance: random.Random, for_print: bool = False) -> str:
    """Put a page in the site's frame, which has a counter and teasers that never stay the same."""
    head = f"<!doctype html><html><head><title>{title}</title><script src=/a.js></script></head>"
    if for_print:
        return f"{head}<body><center>On paper</center><div class=paper>{own}</div></body></html>"
    menu = "".join(f'<li><a href="/{word}/">{word}</a></li>' for word in WORDS[:12])
    teasers = "".join(
        f'<li><a href="/story/{chance.randrange(999)}">{_words(chance, 4)}</a></li>' for _ in "abc"
    )
    return (
        f'{head}<body><div class="top"><ul>{menu}</ul></div><div class="middle">{own}</div>'
        f'<div class="more"><ul>{teasers}</ul></div>'
        f"<div>Read {chance.randrange(10**6)} times. All rights reserved.</div></body></html>"
    )


def _words(chance: random.Random, number: int) -> str:
    return " ".join(chance.choices(WORDS, k=number))


def fetches(paragraphs: int = 40, seed: int = 1) -> Iterator[Fetch]:
    """Yield without end. A copy often comes before the URL that should be kept."""
    chance = random.Random(seed)
    for number in count():
        title, url = _words(chance, 5), f"{SITE}/{WORDS[number % 12]}/{number}"
        own = f"<h1>{title}</h1>" + "".join(
            f'<p>{_words(chance, 30)} <a href="/story/{n}">{_words(chance, 2)}</a> '
            f"<em>{_words(chance, 2)}</em> {_words(chance, 15)}</p>"
            for n in range(paragraphs)
        )
        found = [Fetch(url, framed(title, own, chance), page=url)]
        for kind in chance.sample(range(6), chance.randrange(3)):
            endings = (f"?utm_source={number}", f"?via={number % 7}", "?paper", ";v=2", "?gclid=1")
            if kind < len(endings):
                body = framed(title, own, chance, for_print=kind == 2)
                found.append(Fetch(url + endings[kind], body, page=url))
            else:
                found.append(Fetch(f"{SITE}/old/{number}", "", 301, {"Location": url}, url))
        chance.shuffle(found)
        yield from found


def main() -> None:
    for fetch in islice(fetches(), int(sys.argv[1])):
        sys.stdout.buffer.write(
            gzip.compress(fetch.as_warc("Content-Type: application/http; msgtype=response\r\n"), 1)
        )


if __name__ == "__main__":
    main()
