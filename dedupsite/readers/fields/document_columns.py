"""Knows the columns and JSON fields that hold a document, by their names."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from dedupsite.readers.fields.urls import is_path, is_url

_ROLES = {"text": "text", "正文": "text", "html": "html"}
# Objects that wrap a page. Under any other, such as `request` or `link`, a `text` is not its own.
_WRAPPERS = {
    *("response", "page", "document", "doc", "article", "content", "data", "result", "record"),
    *("item", "source", "attributes", "fields"),
}
_NO_NAME = re.compile(r"/|^www\.|\.(?:com|org|net|edu|gov|cn|uk|de|io)$")
# For where the JSON cannot be parsed: a page's key, up to the quote that opens its value.
DOCUMENT_KEY = r'(?i:"(text|html|body|正文|\\u6b63\\u6587)")\s*:\s*"'


def document_role(name: Any) -> str | None:
    """Return "text" or "html" for a column that holds one."""
    return _role(name) if isinstance(name, str) and len(name) < 80 else None


def document_columns(names: Iterable[str]) -> list[str]:
    """Return those that may hold a document, the least nested first."""
    return sorted(filter(document_role, names), key=lambda name: name.count("."))


def is_document_header(cells: Sequence[Any]) -> bool:
    """A row with an address is data. Names such as `page.html` and `meta.lang` only look so."""
    return any(map(document_role, cells)) and not any(
        (is_url(cell) or is_path(cell)) and _NO_NAME.search(cell) for cell in cells
    )


@lru_cache(maxsize=4096)
def _role(name: str) -> str | None:
    *parents, leaf = name.strip().casefold().split(".")
    return _ROLES.get(leaf) if all(each.strip("_") in _WRAPPERS for each in parents) else None
