"""Prints short labelled documents as JSON Lines: 1,000 to a host, and every fifth a near-copy."""

import json
import random
import sys
from collections.abc import Iterator

_WORDS = [f"{a}{b}{c}{d}" for a in "bdfgklmnpr" for b in "aeiou" for c in "lnrst" for d in "aeiouy"]


def documents(count: int, length: int = 50) -> Iterator[dict[str, str]]:
    rng = random.Random(1)
    originals: list[str] = []
    for number in range(count):
        if number % 5 == 4:
            group = rng.randrange(len(originals))
            words = originals[group].split()
            words[rng.randrange(len(words))] = "typo"
        else:
            group, words = len(originals), rng.choices(_WORDS, k=length)
            originals.append(" ".join(words))
        host = f"site{number // 1000}.example.com"
        text = f"Welcome to {host}\n{' '.join(words)}\nAll rights reserved by {host}"
        url = f"https://{host}/{number}"
        yield {"id": url, "url": url, "text": text, "group": str(group), "lang": "en"}


if __name__ == "__main__":
    sys.stdout.writelines(json.dumps(row) + "\n" for row in documents(*map(int, sys.argv[1:])))
