"""Plain lists: one URL a line."""

import re
from collections.abc import Iterable, Iterator, Sequence

from dedupsite.readers.batch import MAX_BATCH_RECORDS, MAX_URL_BYTES, Batch
from dedupsite.readers.containers.chunks import split_lines
from dedupsite.readers.fields.prose_urls import several_urls
from dedupsite.readers.fields.urls import (
    INVISIBLE,
    is_comment,
    is_link,
    is_url,
    trimmed,
    without_suffix,
)
from dedupsite.readers.parts import SAMPLE_ROWS, Part
from dedupsite.readers.records import checked_text, warn_of_several
from dedupsite.readers.storable import SURROGATE
from filters.batches import sliced
from filters.messages import Message, gettext_noop

_QUOTED = re.compile(r"""(["'])((?:(?!\1).|"")+)\1,?""").fullmatch


def read_plain(chunks: Iterable[str], part: Part) -> Iterator[Batch]:
    """Yield a record for every line that is neither blank nor a `#` comment, as lines arrive."""
    part.found_fixed_column("url")
    line = 1
    for lines in split_lines(chunks, MAX_URL_BYTES):
        for some in sliced(lines, MAX_BATCH_RECORDS):
            if any(some) and (batch := _batch_of(some, line, part)):
                part.show([{"url": text} for text in batch.texts[:SAMPLE_ROWS]])
                yield from [batch] if len(batch) <= MAX_BATCH_RECORDS else _smaller(batch)
            line += len(some)


def _smaller(batch: Batch) -> Iterator[Batch]:
    """Lines with several URLs have made it too long."""
    for start in range(0, len(batch), MAX_BATCH_RECORDS):
        own = range(start, start + MAX_BATCH_RECORDS)
        rejections = {n - start: why for n, why in batch.rejections.items() if n in own}
        yield Batch(
            batch.lines[start : own.stop],
            batch.texts[start : own.stop],
            rejections,
            part=batch.part,
        )


def _batch_of(lines: list[str], first_line: int, part: Part) -> Batch:
    texts = list(map(str.strip, lines))
    numbers: Sequence[int] = range(first_line, first_line + len(texts))
    # Looking at the batch as one string spares nearly every line a check of its own.
    joined = "\n" + "\n".join(texts)
    if any(mark in joined for mark in "\x1b" + INVISIBLE):
        texts = [_unless_cut(trimmed(text), text) for text in texts]
        joined = "\n" + "\n".join(texts)
    if (" " in joined or "\t" in joined) and any(mark in joined for mark in "[(#"):
        texts = [_unless_cut(without_suffix(text), text) for text in texts]
    if '\n"' in joined or "\n'" in joined or (" " in joined and " | " in joined):
        texts = [_unless_cut(_bare(text), text) for text in texts]
    if ("#" in joined and "\n#" in joined) or "`" in joined or not all(texts):
        base = part.options.base
        numbers = [n for n, t in zip(numbers, texts, strict=True) if t and not is_comment(t, base)]
        texts = [texts[n - first_line] for n in numbers]
    if " " in joined and " http" in joined:
        numbers, texts = _one_for_each_url(numbers, texts, part)
    batch = Batch(numbers, texts, part=part.name)
    if "\t" in joined or (" " in joined and " http" in joined):
        _warn_of_cells(batch, part)
    if (
        "\0" in joined
        or max(map(len, texts), default=0) > MAX_URL_BYTES // 4
        or (not joined.isascii() and SURROGATE.search(joined))
    ):
        for index, text in enumerate(texts):
            texts[index], reason = checked_text(text, part)
            if reason:
                batch.rejections[index] = reason
    return batch


def _bare(line: str) -> str:
    """Take off a title after a bar, or the quotes that a CSV file gives only to some URLs."""
    if (quoted := _QUOTED(line)) and is_link(quoted[2]):
        return quoted[2].replace('""', '"')
    url = line.partition(" | ")[0].rstrip()
    # In a query, a bar is as likely a part of what was searched for.
    plain = is_url(url) and " " not in url and "?" not in url
    return url if plain and "://" not in line[len(url) :] else line


def _one_for_each_url(
    numbers: Sequence[int], texts: list[str], part: Part
) -> tuple[list[int], list[str]]:
    pairs = []
    for line, text in zip(numbers, texts, strict=True):
        if urls := several_urls(text) if " http" in text and len(text) <= MAX_URL_BYTES else []:
            warn_of_several(line, part)
        pairs += [(line, url) for url in urls or [text]]
    return [line for line, _ in pairs], [url for _, url in pairs]


def _warn_of_cells(batch: Batch, part: Part) -> None:
    for line, text in zip(batch.lines, batch.texts, strict=True):
        if "\t" in text or " http://" in text or " https://" in text:
            found = (
                gettext_noop("a tab in it") if "\t" in text else gettext_noop("a URL after a space")
            )
            part.warn(
                Message(
                    "line {line} has {what}, and was read whole, as one URL", line=line, what=found
                ),
                kind="cells",
            )
            return


def _unless_cut(cleaned: str, line: str) -> str:
    """A line over the limit may have lost its end, so cleaning must not make it look whole."""
    return line if len(line) > MAX_URL_BYTES else cleaned
