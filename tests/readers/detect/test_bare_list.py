"""The shortcut for a list of bare URLs, and what a short run loads."""

import io
import subprocess
import sys
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedupsite.readers import Reading, read_batches
from dedupsite.readers.detect import format as detecting

PIECES = [
    "/",
    "?",
    "a",
    "url",
    "=",
    "&",
    "#",
    "200",
    ".",
    "@",
    ":",
    "%2C",
    "http://b.org",
    "-",
    "text",
]
urls = st.builds(
    "{}://{}{}".format,
    st.sampled_from(["http", "https"]),
    st.sampled_from(["a.org", "1.2.3.4", "a..", "www.url.com"]),
    st.just("")
    | st.lists(st.sampled_from(PIECES), max_size=6).map(lambda some: "/" + "".join(some)),
)


@pytest.mark.slow
@settings(max_examples=500)
@given(
    st.lists(urls, min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.booleans(),
)
def test_the_shortcut_reads_as_the_full_judgement_does(lines, end, ended, long):
    def read():
        reading = Reading()
        return list(read_batches(io.BytesIO(text.encode()), None, reading)), reading

    text = end.join([*(lines * 300)[:300], "a,b"] if long else lines) + end * ended
    assert detecting.is_bare_list(text)
    with mock.patch.object(detecting, "is_bare_list", return_value=False):
        in_full = read()
    assert read() == in_full


def test_a_short_run_loads_nothing_that_it_does_not_use(tmp_path):
    (path := tmp_path / "list.txt").write_text("https://example.com/\n")
    command = [sys.executable, "-X", "importtime", "-m", "dedupsite", "dedup", path]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "readers.batch" in loaded
    unused = (
        "similarity.urls",
        "detect.separator",
        "formats.tables",
        "seen.base",
        "pickle",
        "numpy",
    )
    assert [name for name in unused if name in loaded] == []
