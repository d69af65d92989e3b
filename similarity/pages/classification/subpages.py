"""Finds the views that a site puts under each of its pages, as `/mug/source/` is under `/mug/`.

Such a page names the one above it, and says nothing that is not there or on its own like.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from filters.outlines import IMAGE
from similarity.pages.content.blocks import Block, word_pairs, words_in
from similarity.pages.content.main_content import ContentReader, MainContent, spread
from similarity.pages.forms import VERSION_OR_LANGUAGE
from similarity.pages.visits import Visit


@dataclass(frozen=True)
class Thresholds:
    max_steps: int = 2  # As in `/mug/files/list/`.
    min_pages: int = 5  # With one ending. Fewer cannot show what the application repeats.
    min_share_of_pages: float = 0.3  # An application offers its views on most of its pages.
    max_sampled: int = 20
    repeated_share: float = 0.5
    # Of the words that it shares with the page above. A source also shows its links' addresses.
    max_new_share: float = 0.05
    max_instruction_words: int = 150  # A longer text may be content, although its like have it.


LIMITS = Thresholds()

_is_an_edition = re.compile(f"/(?:{VERSION_OR_LANGUAGE})/?\\Z").search

_Pair = tuple[str, str]  # Two words in a row.
_Family = list[tuple[Visit, Visit]]  # The pages with one ending, each with the page above it.


def views_under_pages(pages: Mapping[str, Visit], reader: ContentReader) -> Iterator[Visit]:
    """`pages` are an origin's content pages, by their URLs without tracking."""
    families = [own for own in _families(pages) if len(own) >= LIMITS.min_pages]
    others = len(pages) - len({id(page) for family in families for page, _ in family})
    for family in families:
        if len(family) < LIMITS.min_share_of_pages * others:
            continue
        sample = [reader.read(page) for page, _ in spread(family, LIMITS.max_sampled)]
        counts = Counter(pair for own in sample for pair in word_pairs(own.shown))
        repeated = {pair for pair, n in counts.items() if n > LIMITS.repeated_share * len(sample)}
        for page, above in family:
            if _adds_nothing(reader.read(page), reader.read(above), repeated):
                yield page


def _families(pages: Mapping[str, Visit]) -> list[_Family]:
    families = defaultdict[str, _Family](list)
    for url, page in pages.items():
        start = url.rstrip("/")
        for _ in range(LIMITS.max_steps if page.outline and "?" not in url else 0):
            start = start.rpartition("/")[0]
            above = pages.get(f"{start}/") or pages.get(start)
            if above and above.outline and _names(page, above) and not _is_an_edition(start):
                families[url[len(start) :]].append((page, above))
                break
    return list(families.values())


def _names(page: Visit, above: Visit) -> bool:
    return bool(above.title) and above.title in page.title


def _adds_nothing(content: MainContent, above: MainContent, repeated: set[_Pair]) -> bool:
    if _pictures(content) - _pictures(above) or _is_laid_out_alike(content, above):
        return False
    words = words_in(content.shown)
    quoted = _covered(words, word_pairs(above.shown))
    instructions = _covered(words, repeated) - quoted
    names = {*words_in(f"{content.visit.title} {content.visit.url_without_tracking}")}
    new = sum(not (n in quoted or n in instructions or w in names) for n, w in enumerate(words))
    return (
        new <= LIMITS.max_new_share * len(quoted)
        and len(instructions) <= LIMITS.max_instruction_words
    )


def _is_laid_out_alike(content: MainContent, above: MainContent) -> bool:
    """A variant, as at `/mug/blue/`, has the same text in the same place, and is content."""
    longest = max(above.blocks, key=attrgetter("weight"), default=None)
    return not longest or any(
        block.shape == longest.shape and _is_mostly_in(block, longest) for block in content.blocks
    )


def _is_mostly_in(block: Block, other: Block) -> bool:
    pairs = word_pairs(block.shown)
    return 2 * len(pairs & word_pairs(other.shown)) > len(pairs)


def _covered(words: list[str], known: set[_Pair]) -> set[int]:
    """Return the positions of the words that are in a known pair."""
    starts = [n for n, pair in enumerate(pairwise(words)) if pair in known]
    return {*starts, *(n + 1 for n in starts)}


def _pictures(content: MainContent) -> set[str]:
    return {word for text in content.texts for word in text.split() if word.startswith(IMAGE)}
