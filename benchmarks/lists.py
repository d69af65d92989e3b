"""Makes a crawl-like list of URLs, for running the benchmarks without one of your own."""

import random
import sys
from collections.abc import Iterator

_SECTIONS = ["news", "shop", "forum", "docs", "tags", "people", "media", "search", "archive"]
_NAMES = ["id", "page", "q", "sort", "lang", "from", "size", "utm_source", "view", "year"]


def crawl_like(count: int, seed: int = 1) -> Iterator[str]:
    """A few hosts are large and most are small. A third of the links were met before."""
    rng = random.Random(seed)
    met: list[tuple[str, list[str]]] = []
    for _ in range(count):
        if met and rng.random() < 1 / 3:
            address, pairs = rng.choice(met)
            pairs = rng.sample(pairs, len(pairs))
        else:
            host = f"host{int(5000 ** rng.random())}.example.org"
            path = "/".join(rng.sample(_SECTIONS, rng.randint(1, 3)))
            address = f"https://{host}/{path}/{rng.randrange(10**6)}"
            names = rng.sample(_NAMES, rng.randrange(4))
            pairs = [f"{name}={rng.randrange(10**4)}" for name in names]
            met.append((address, pairs))
        yield address + ("?" + "&".join(pairs) if pairs else "")


if __name__ == "__main__":
    sys.stdout.writelines(f"{url}\n" for url in crawl_like(int(sys.argv[1])))
