"""Prints short labelled documents as JSON Lines: 1,000 to a host, and every fifth a near-copy."""

import json
import random
import sys
from collections.abc import Iterator

_WORDS = [f"{a}{b}{c}{d}" for a in "bdfgklmnpr" for b in "aeiou" for c in "lnrst" for d in "aeiouy"]


def documents(count: int, length: int = 50) -> Iterator[dict[str, str]]:
    rng = random.Random(1)
    originals = 0
    for number in range(count):
        # A text follows from its group's number, so that none is kept.
        group = rng.randrange(originals) if number % 5 == 4 else originals
        words = random.Random(group).choices(_WORDS, k=length)
        if group < originals:
            words[rng.randrange(len(words))] = "typo"
        else:
            originals += 1
        host = f"site{number // 1000}.example.com"
        text = f"Welcome to {host}\n{' '.join(words)}\nAll rights reserved by {host}"
        url = f"https://{host}/{number}"
        yield {"id": url, "url": url, "text": text, "group": str(group), "lang": "en"}


if __name__ == "__main__":
    sys.stdout.writelines(json.dumps(row) + "\n" for row in documents(int(sys.argv[1])))
