"""What a crawl saw at a URL. The readers make these, and `similarity.pages` compares them.

An outline is a page's visible parts in order, a line for each block: the block's place in the
markup as letters and a tab, PLACE characters in all, then its text. Within the text, LINK or
IMAGE starts an address, which a space ends. The first line holds only the page's flags.
"""

from typing import NamedTuple

OUTLINE_VERSION = 1
PLACE = 10
LINK, IMAGE = "\x01", "\x02"
# A place's first letter: in the page's body, or where the markup says that the site's frame is.
BODY, FRAME = "b", "f"
SCRIPTED, MOUNTED = "s", "m"  # Flags: it has scripts, and an empty element for them to draw in.
ODD = 0  # The status of a fetch that failed, or whose status cannot be read.


class Response(NamedTuple):
    """What the file does not tell is empty, or None."""

    status: int | None = None
    type: str = ""
    redirect: str = ""  # As written, like `canonical`.
    canonical: str = ""
    digest: str = ""  # `algorithm:hex`, only of a whole body that is not empty.
    title: str = ""
    noindex: bool = False
    time: str = ""  # Up to 14 digits, from the year to the second.
    words: int | None = None
    partial: bool = False
    outline: str = ""

    @property
    def succeeded(self) -> bool:
        return self.status is None or 200 <= self.status < 300

    @property
    def is_html(self) -> bool:
        return not self.type or "html" in self.type
