"""Names the language of a text, as a two-letter code."""

import re

from resiliparse.parse.lang import detect_fast

SAMPLE_CHARACTERS = 600
MIN_BYTES = 60  # A shorter text is too often taken for another language.
# A page's declaration is often only its template's, so it wins only where the text nearly agrees.
MAX_DISTANCE_OF_DECLARED = 1.05
MIN_SHARE_OF_ANOTHER_SCRIPT = 0.15  # With this much, the Latin letters are names and code.

_LATIN = re.compile(r"[\0-\u036f\u1e00-\u206f]+")
# A few words of these tell the language, where the detector needs a paragraph.
_SCRIPTS = {
    "ja": re.compile("[\u3041-\u3096].*[\u3041-\u3096]|[\u30a1-\u30fa]{3}"),
    "ko": re.compile("[\uac00-\ud7a3]{2}"),
    "zh": re.compile("[\u4e00-\u9fff]{2}"),
}


def language_of(text: str, declared: str = "") -> str | None:
    """Returns None if nothing tells."""
    # The longest lines are prose, where the others may be labels and code.
    lines = sorted(text[: 10 * SAMPLE_CHARACTERS].split("\n"), key=len, reverse=True)
    sample = " ".join(lines)[:SAMPLE_CHARACTERS]
    rest = "" if sample.isascii() else _LATIN.sub(" ", sample)
    if len(rest) - rest.count(" ") > MIN_SHARE_OF_ANOTHER_SCRIPT * len(sample):
        if found := next((code for code, script in _SCRIPTS.items() if script.search(rest)), None):
            return found
        sample = rest
    if declared and len(lines[0].encode()) < MIN_BYTES:
        return declared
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
