"""Forms of a URL, such as `/print/{path}`, that give a copy of another URL's page."""

import re
from typing import NamedTuple

from filters.rules.scopes import InvalidRule
from filters.traps import parts_of
from filters.urls.escapes import canonical_pairs

PATH = "{path}"  # It stands for any text in the path, or none.
# Both keep the host, since a request's cookies and headers go to its original too.
_FORM = re.compile(r"(https?://[^/?#@{}\s]+/)[^?#{}\s]*\{path\}[^?#{}\s]*(\?[^&#\s]+)?").fullmatch


class CopyForm(NamedTuple):
    """Two patterns in canonical form. `copy` may end in one `?name=value`, which is taken out."""

    copy: str
    original: str

    def checked(self) -> "CopyForm":
        copy, original = _FORM(self.copy), _FORM(self.original)
        if not (copy and original and copy[1] == original[1] and not original[2]):
            raise InvalidRule(
                f"{self.copy!r} and {self.original!r} are no copy form: each needs the same host "
                f"and one {PATH}, and only the copy may have a parameter"
            )
        return self

    def original_of(self, address: str, pairs: list[str]) -> tuple[str, list[str]] | None:
        """`address` is canonical, without the query. The pairs keep their spelling and order."""
        pattern, _, unwanted = self.copy.partition("?")
        head, _, tail = pattern.partition(PATH)
        if not (address.startswith(head) and address.endswith(tail, len(head))):
            return None
        if unwanted:
            canonical = ["&".join(canonical_pairs(pair)) for pair in pairs]
            name = unwanted.partition("=")[0]
            # With a second value, the parameter can mean something else.
            if [pair for pair in canonical if pair.partition("=")[0] == name] != [unwanted]:
                return None
            pairs = [pair for n, pair in enumerate(pairs) if canonical[n] != unwanted]
        return self.original.replace(PATH, address[len(head) : len(address) - len(tail)]), pairs

    def applied(self, canonical: str) -> str | None:
        """Return the canonical form of the URL's original, if the URL has this form."""
        found = self.original_of(*parts_of(canonical))
        return found and joined(*found)


def joined(address: str, pairs: list[str]) -> str:
    return f"{address}?{'&'.join(pairs)}" if pairs else address
