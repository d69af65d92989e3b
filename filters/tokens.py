"""What a session token looks like, wherever one has to be told from a name or a number."""

import re

# Long, and of letters and digits mixed as no word or number is.
TOKEN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{16,}")
_SEPARATORS = str.maketrans("", "", "_.-")


def is_token(value: str) -> bool:
    """Say whether the whole value is one. It may be written in groups, as a UUID is."""
    return bool(TOKEN.fullmatch(value.translate(_SEPARATORS)))
