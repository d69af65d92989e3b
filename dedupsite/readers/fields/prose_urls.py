"""Finds URLs among other words, and tells where each ends."""

import re
from collections.abc import Iterator

from filters.lazy import lazy_pattern

_START = lazy_pattern(r"(?i)(?<![a-z0-9])(?:https?|ftp|wss?)://|(?<![\w./@=-])www\.(?=\w+[.-])")
_BODY = lazy_pattern(r'[^\s<>"`，。；：！？、（）【】《》「」“”│]*')
_BRACKET = lazy_pattern(r"[()\[\]]")
_OPENERS = {")": "(", "]": "["}
_IN_A_ROW = lazy_pattern(r"(?i)[,;|](?=https?://)")
_ANOTHER = lazy_pattern(r"(?i)[\s,;|，、；]https?://|\Awww\.[^\s?]+\swww\.")
_IN_A_QUERY = lazy_pattern(r"(?i)[^?]*+\?(?:.*(?:http|\W\Z)|\Z)")
_HAN = lazy_pattern(r"[\u4e00-\u9fff]")
_HAN_GOES_ON = lazy_pattern(rf"(?<=[A-Za-z0-9]){_HAN.pattern}")


def urls_in(text: str) -> Iterator[tuple[int, str]]:
    """Yield each URL with its offset, without the brackets, quotes and punctuation around it."""
    at = 0
    while start := _START.search(text, at):
        begin = start.start()
        url = _up_to_its_bracket(text, begin)
        before, after = text[begin - 1 : begin], text[begin + len(url) : begin + len(url) + 1]
        if before == "[" and text.startswith("](http", begin + len(url)):  # Only a link's label.
            at = begin + len(url)
            continue
        if (row := _IN_A_ROW.search(url)) and not _IN_A_QUERY.match(url[: row.start()]):
            url = url[: row.start()]
        elif before == "'" and "'" in url:
            url = re.split(r"'(?!\w)", url, maxsplit=1)[0]
        elif before + after not in ("<>", '""', "``") and text[begin - 2 : begin] + after != "]()":
            url = url.rstrip(".,;:!?'*|…" + before * (before in "_~"))
        at = begin + max(len(url), len(start[0]))
        if len(url) > len(start[0]):
            yield begin, url


def _up_to_its_bracket(text: str, begin: int) -> str:
    """A closing bracket belongs to a URL only if the URL has opened it."""
    # In steps, so that a long line of links with no space is not searched to its end for each.
    for size in (500, 40_000):
        body, open_ones = _BODY.match(text, begin, begin + size)[0], {"(": 0, "[": 0}  # type: ignore[index]
        # Whoever sets no space before a URL sets none after it.
        if _HAN.match(text[begin - 1 : begin]):
            body = _HAN_GOES_ON.split(body, maxsplit=1)[0]
        for bracket in _BRACKET.finditer(body):
            opener = _OPENERS.get(bracket[0], bracket[0])
            open_ones[opener] += 1 if opener == bracket[0] else -1
            if open_ones[opener] < 0:
                return body[: bracket.start()]
        if len(body) < size:
            break
    return body


def several_urls(cell: str) -> list[str]:
    """Return the URLs of a cell or a line that starts with one and goes on with others."""
    if not (_ANOTHER.search(cell) and _START.match(cell := cell.strip())) or len(cell) > 1_000_000:
        return []
    urls = [url for _, url in urls_in(cell)]
    return urls if len(urls) > 1 else []
