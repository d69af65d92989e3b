"""Text split into lines, in bounded memory however long a line is."""

from collections.abc import Iterable, Iterator
from itertools import chain


def split_lines(chunks: Iterable[str], longest: int) -> Iterator[list[str]]:
    """Yield the lines that each chunk completes. LF, CRLF and CR all end a line.

    A line of more than `longest` characters may lose its middle, but stays longer than that.
    """
    unfinished: list[str] = []
    size, after_cr, full = 0, False, False
    for chunk in filter(None, chunks):
        if after_cr:
            chunk = chunk.removeprefix("\n")
        after_cr = chunk.endswith("\r")
        if "\r" in chunk:
            chunk = chunk.replace("\r\n", "\n").replace("\r", "\n")
        lines = chunk.split("\n")
        rest = lines.pop()
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, size, full = [], 0, False
            yield lines
        if full or (size > longest and not rest.strip()):
            continue
        unfinished.append(rest)
        size += len(rest)
        if size > longest:
            unfinished = [_cut("".join(unfinished), longest)]
            size = len(unfinished[0])
            full = size > longest and not unfinished[0][-1].isspace()
    if size:
        yield ["".join(unfinished)]


def numbered_lines(chunks: Iterable[str], longest: int) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, trimmed, with their numbers from 1."""
    for number, line in enumerate(chain.from_iterable(split_lines(chunks, longest)), 1):
        if text := line.strip():
            yield number, text


def _cut(line: str, longest: int) -> str:
    """Shorten a line so that trimming its white space cannot make it look whole."""
    line = line.lstrip()
    head, rest = line[:longest], line[longest:]
    return head + (rest.strip()[:1] or rest[:1])
