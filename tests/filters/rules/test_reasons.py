import pytest

from filters.rules.reasons import why_duplicate
from filters.urls.spelling import mask_credentials

FIRST = "https://example.com/a/?x=1&y=2"


@pytest.mark.parametrize(
    ("url", "reasons"),
    [
        (FIRST, ["identical"]),
        ("HTTPS://example.com/a/?x=1&y=2", ["scheme case"]),
        ("https://EXAMPLE.com/a/?x=1&y=2", ["host case"]),
        ("https://example%2Ecom/a/?x=1&y=2", ["host spelling"]),
        ("https://example.com:443/a/?x=1&y=2", ["default port"]),
        ("https://example.com/b/../a/?x=1&y=2", ["dot segments"]),
        ("https://example.com\\a/?x=1&y=2", ["slashes"]),
        ("https://example.com/%61/?x=1&y=2", ["percent-encoding"]),
        ("https://example.com/a/?x=%31&y=2", ["percent-encoding"]),
        ("https://example.com/a/?y=2&x=1", ["parameter order"]),
        ("https://example.com/a/?x=1&y=2&", ["empty parameter"]),
        ("https://example.com/a/?x=1&y=2#top", ["fragment"]),
        ("https://example.com/a/?x=1\t&y=2", ["white space"]),
        ("https://Example.com:443/a/?y=2&x=1", ["host case", "default port", "parameter order"]),
    ],
)
def test_every_difference_is_named_and_no_other(url, reasons):
    assert why_duplicate(url, FIRST) == why_duplicate(FIRST, url) == reasons


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://ann:secret@example.com/a", "https://***@example.com/a"),
        ("https://ann:se@cret@example.com/a", "https://***@example.com/a"),
        ("HTTP:\\\\token@example.com", "HTTP:\\\\***@example.com"),
        ("ann:secret@example.com", "***@example.com"),
        ("mysql://ann:secret@db/x", "mysql://***@db/x"),
        ("https://example.com/?to=ftp://ann:secret@h/", "https://example.com/?to=ftp://***@h/"),
        ("https://example.com/@ann?mail=a@b", "https://example.com/@ann?mail=a@b"),
    ],
)
def test_credentials_are_masked_and_nothing_else(text, shown):
    assert mask_credentials(text) == shown
