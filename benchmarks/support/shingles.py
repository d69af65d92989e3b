"""What the MinHash peers need in order to do the same work as we do."""

import re
import unicodedata

HASHES, BANDS = 152, 38  # As ours has for a threshold of 0.5.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")


def shingles(text: str) -> list[str]:
    """The peers take ready shingles. These are the same as ours, made as a user would."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or [" ".join(words)]
