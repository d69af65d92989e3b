"""A made-up site before and after a move to another template and other addresses.

Its pages come in series of five that share most of their paragraphs, as a manual's or a shop's do.
"""

import json
import random
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

CHANGES = ["same"] * 4 + ["retitled", "edited", "edited", "rewritten", "deleted", "added"]
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
_ENGLISH = ["".join(random.Random(n).choices(_SYLLABLES, k=2 + n % 3)) for n in range(30_000)]
_CHINESE = [chr(0x4E00 + n * 7 % 3000) + chr(0x4E00 + n * n % 2999) for n in range(30_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, 30_001)))
_OLD = (
    '<html><title>{title} - Almanac</title><div id="top"><a href="/">Start</a></div>'
    '<div id="middle"><h2>{title}</h2>{body}</div><div id="end">Write to the editors.</div>'
)
_NEW = (
    '<!doctype html><title>{title} | 帮助中心</title><nav><a href="/">首页</a></nav>'
    "<main><h1>{title}</h1>{body}</main><footer>保留所有权利。</footer>"
)


class MovedPage(NamedTuple):
    """Its rows in the two crawls. A deleted or an added page lacks one."""

    old: dict[str, object] | None
    new: dict[str, object] | None


def moved_pages(count: int, seed: int = 1, chinese: bool = False) -> Iterator[MovedPage]:
    chance, vocabulary = random.Random(seed), _CHINESE if chinese else _ENGLISH
    join = ("" if chinese else " ").join

    def words(number: int) -> list[str]:
        return chance.choices(vocabulary, cum_weights=_ZIPF, k=number)

    def edited(paragraph: list[str], share: float) -> list[str]:
        return [words(1)[0] if chance.random() < share else word for word in paragraph]

    def row(url: str, template: str, title: list[str], text: list[list[str]]) -> dict[str, object]:
        body = "".join(f"<p>{join(paragraph)}</p>" for paragraph in text)
        return {"url": url, "status": 200, "html": template.format(title=join(title), body=body)}

    for number, new_number in enumerate(chance.sample(range(10 * count), count)):
        if number % 5 == 0:
            series, shared = chance.sample(vocabulary, 2), [words(40) for _ in range(5)]
        title, text = [*series, chance.choice(vocabulary)], [*shared, *(words(40) for _ in "abc")]
        change = chance.choice(CHANGES)
        old = row(f"https://example.org/show.php?id={number}", _OLD, title, text)
        if change == "retitled":
            title = words(5)
        elif change == "edited":
            text = [edited(paragraph, 0.1) for paragraph in text]
        elif change == "rewritten":
            text = [edited(paragraph, 0.3) for paragraph in chance.sample(text, 5)]
        new = row(f"https://example.org/help/{new_number}/", _NEW, title, text)
        yield MovedPage(None if change == "added" else old, None if change == "deleted" else new)


def write_crawls(pages: Iterator[MovedPage], folder: Path) -> dict[object, object]:
    """Write old.jsonl and new.jsonl. Returns the right target of each old URL, or None."""
    targets = {}
    with (
        (folder / "old.jsonl").open("w", encoding="utf-8") as old,
        (folder / "new.jsonl").open("w", encoding="utf-8") as new,
    ):
        for page in pages:
            for file, row in zip((old, new), page, strict=True):
                file.write(json.dumps(row, ensure_ascii=False) + "\n" if row else "")
            if page.old:
                targets[page.old["url"]] = page.new and page.new["url"]
    return targets
