"""Names the language of a text, as a two-letter code."""

import re

from resiliparse.parse.lang import detect_fast

SAMPLE_CHARACTERS = 600
MIN_BYTES = 60  # A shorter text is too often taken for another language.
# A page's declaration is often only its template's, so it wins only where the text nearly agrees.
MAX_DISTANCE_OF_DECLARED = 1.15
MIN_SHARE_OF_ANOTHER_SCRIPT = 0.15  # With this much, the Latin letters are names and code.

_LATIN = re.compile(r"[\0-\u036f\u1e00-\u206f]+")


def language_of(text: str, declared: str = "") -> str | None:
    """Returns None if nothing tells."""
    # The longest lines are prose, where the others may be labels and code.
    lines = sorted(text[: 10 * SAMPLE_CHARACTERS].split("\n"), key=len, reverse=True)
    sample = " ".join(lines)[:SAMPLE_CHARACTERS]
    if declared and len(lines[0].encode()) < MIN_BYTES:
        return declared
    if not sample.isascii():
        rest = _LATIN.sub(" ", sample)
        sample = (
            rest
            if len(rest) - rest.count(" ") > MIN_SHARE_OF_ANOTHER_SCRIPT * len(sample)
            else sample
        )
    guesses = dict(_ranked(sample)) if len(sample.encode()) >= MIN_BYTES else {}
    guesses.pop("unknown", None)
    if not guesses:
        return declared or None
    best = min(guesses, key=guesses.__getitem__)
    is_near = declared in guesses and guesses[declared] <= MAX_DISTANCE_OF_DECLARED * guesses[best]
    return declared if is_near else best


def _ranked(sample: str) -> list[tuple[str, int]]:
    """Return the nearest languages with their distances."""
    found = detect_fast(sample, n_results=8)
    return found if isinstance(found, list) else [found]
