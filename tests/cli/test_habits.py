"""What people expect of any command."""

import subprocess
from pathlib import Path

import pytest

from dedupsite import __version__
from tests.support.commands import PYTHON, dedupsite, environment

CASES = Path(__file__).with_name("cases")
WARC = CASES / "canonical-body.warc"


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize(
    "words",
    [
        *(["dedup"], ["clean"], ["documents"], ["similar"], ["compare", WARC, "--diff"]),
        *(["neardup"], ["traps"], ["suggest"], ["redirects"], ["redirects", f"--to={WARC}"]),
    ],
)
def test_piped_input_needs_no_dash(words):
    crawl = WARC.read_bytes().decode()
    bare, dashed = dedupsite(*words, stdin=crawl), dedupsite(*words, "-", stdin=crawl)
    assert (bare.returncode, bare.stdout, bare.stderr) == (0, dashed.stdout, dashed.stderr)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("words", "cause"),
    [(["clean"], "either files"), (["dedup"], "required: FILE"), (["compare", "a"], "NEW")],
)
def test_no_input_is_a_usage_error(words, cause):
    command, nothing = [*PYTHON, "dedupsite", *words], subprocess.DEVNULL
    done = subprocess.run(command, stdin=nothing, capture_output=True, text=True, env=environment())
    assert done.returncode
    assert cause in done.stderr


def test_the_version_is_printed():
    assert dedupsite("--version").stdout == f"dedupsite {__version__}\n"


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    ("file", "named"),
    [
        (WARC.name, "jsonl"),
        (WARC.name, "nginx"),
        ("https-twin.txt", "parquet"),
        ("httpx-fr.jsonl", "csv"),
        ("index-revisit.cdx", "csv"),
    ],
)
def test_a_format_that_was_meant_for_the_output_points_there(file, named):
    result = dedupsite("redirects", CASES / file, "--format", named)
    assert result.returncode
    assert f"to write {named}, use --output-format" in result.stderr


def test_two_crawls_are_summarised_in_their_order_although_they_are_read_at_once():
    result = dedupsite("redirects", CASES / "https-twin.txt", "--to", WARC)
    alone = [dedupsite("dedup", path).stderr for path in (CASES / "https-twin.txt", WARC)]
    assert alone[0] != alone[1]
    assert result.stderr.startswith("".join(alone))
