"""Makes a crawl-like list of URLs, for running the benchmarks without one of your own."""

import random
import sys
from collections.abc import Iterator
from hashlib import blake2b
from struct import unpack

_SECTIONS = ["news", "shop", "forum", "docs", "tags", "people", "media", "search", "archive"]
_NAMES = ["id", "page", "q", "sort", "lang", "from", "size", "utm_source", "view", "year"]


def crawl_like(count: int, seed: int = 1) -> Iterator[str]:
    """A third of the links were met before, anywhere in the list, and some are reordered."""
    rng, pages = random.Random(seed), 0
    for _ in range(count):
        if pages and rng.random() < 1 / 3:
            address, pairs = _page(seed, rng.randrange(pages))
            if rng.random() < 1 / 3:
                pairs.reverse()
        else:
            address, pairs = _page(seed, pages)
            pages += 1
        yield address + ("?" + "&".join(pairs) if pairs else "")


def _page(seed: int, number: int) -> tuple[str, list[str]]:
    """A few hosts are large and most are small. A page follows from its number, so none is kept."""
    host, depth, item, size, *rest = unpack("<16I", blake2b(b"%d %d" % (seed, number)).digest())
    path = [_SECTIONS[n % len(_SECTIONS)] for n in rest[: 1 + depth % 3]]
    values = {_NAMES[n % len(_NAMES)]: n % 9973 for n in rest[3 : 3 + size % 4]}
    if item % 3 or not values:
        path.append(str(item % 999_983))
    address = f"https://host{int(5000 ** (host / 2**32))}.example.org/{'/'.join(path)}"
    return address, [f"{name}={value}" for name, value in values.items()]


if __name__ == "__main__":
    sys.stdout.writelines(f"{url}\n" for url in crawl_like(*map(int, sys.argv[1:])))
