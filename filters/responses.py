"""What a crawl saw at a URL. The readers make these, and `similarity.pages` compares them."""

from typing import NamedTuple

ODD = 0  # The status of a fetch that failed, or whose status cannot be read.
NOT_MODIFIED = 304  # Also that of a revisit which has no status of its own.
REDIRECT_STATUSES = (301, 302, 303, 307, 308)


def forbids_indexing(robots: str) -> bool:
    """Say whether a robots tag or header does. `none` stands for `noindex, nofollow`."""
    words = robots.lower()
    return "noindex" in words or "none" in map(str.strip, words.split(","))


class Response(NamedTuple):
    """What the file does not tell is empty, or None."""

    status: int | None = None
    type: str = ""
    # As written, like `canonical`. With a success, it is a refresh's target or a final URL.
    redirect: str = ""
    canonical: str = ""
    digest: str = ""  # `algorithm:hex`, only of a whole body that is not empty.
    title: str = ""
    noindex: bool = False
    time: str = ""  # In UTC, as 14 digits from the year to the second.
    words: int | None = None
    partial: bool = False
    outline: str = ""  # See `filters.outlines`.
    permanent: bool = False  # Says so of a redirect whose status is a success.
    may_hide_redirect: bool = False  # Its crawler follows redirects, and does not say so.
    language: str = ""  # That which the page declares, without its region.
    data: str = ""  # The body of JSON or XML. Like the outline, it is not kept in memory.

    @property
    def succeeded(self) -> bool:
        return self.status is None or 200 <= self.status < 300

    @property
    def is_error(self) -> bool:
        return (self.status or 0) >= 400

    @property
    def is_html(self) -> bool:
        return not self.type or "html" in self.type

    @property
    def is_data(self) -> bool:
        return self.type.endswith(("/json", "+json", "/xml", "+xml")) and not (
            self.is_html or self.type.startswith("image/")
        )
