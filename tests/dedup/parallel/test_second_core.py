"""Work that is shared with a forked process gives what one process would."""

import io
import os
import signal

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.lists import crawl_like
from dedupsite.dedup.parallel import by_host
from dedupsite.dedup.parallel.forks import forked, spread
from dedupsite.dedup.run import Run
from dedupsite.readers import InputError, ReadOptions, read_batches
from filters import canonical_url
from filters.rules import Rules
from similarity.urls.cluster import find_clusters
from similarity.urls.shapes import ShapeOptions
from tests.support.commands import dedupsite
from tests.support.urls import awkward_urls, nearly_plain_urls

ODD = [
    "example.com/a",
    "/relative",
    "mailto:x",
    "https://a.org/?a&amp;b",
    "a\0b",
    "# note",
    "https://a.org/\u2028",
]


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(nearly_plain_urls | awkward_urls | st.sampled_from(ODD), max_size=5), max_size=6
    )
)
def test_reading_ahead_changes_no_outcome(files):
    def outcomes(ahead):
        contents = [
            "\n".join(["https://a.org/", *lines]).encode(errors="replace") for lines in files
        ]
        listed = ReadOptions(format="list")
        batches = (
            (f"{n}", b) for n, c in enumerate(contents) for b in read_batches(io.BytesIO(c), listed)
        )
        run = Run(Rules(), explains=True)
        rows = [each.report_row() for some in run.in_memory(batches, ahead) for each in some]
        return rows, str(run.totals), run.totals.notes

    assert outcomes(True) == outcomes(False)


@pytest.mark.parametrize("options", [ShapeOptions(), ShapeOptions(["page"], 3, True)])
def test_templates_by_host_are_those_of_the_whole_list(options, monkeypatch):
    monkeypatch.setattr(by_host, "_URLS_A_CORE", 10)
    monkeypatch.setattr(by_host, "useful_processes", lambda: 3)
    urls = ["", *dict.fromkeys(map(canonical_url, crawl_like(3000)))]
    urls += [f"https://{who}a.org/item/{n}" for n, who in enumerate(("", "ann@", "bob:x@"))]
    found = by_host.find_templates(urls, options, Rules())
    assert len(found) > 50
    assert found == find_clusters(urls, "template", options)


def test_the_childs_error_comes_after_what_it_gave():
    def produce():
        yield 1
        raise InputError("cut short")

    with forked(produce) as items:
        assert next(items) == 1
        with pytest.raises(InputError, match="cut short"):
            next(items)


def test_a_child_that_dies_is_no_early_end():
    def produce():
        yield 1
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(ChildProcessError, match="died"), forked(produce) as items:
        list(items)


def test_spread_tasks_are_each_done_once_and_a_failure_is_raised():
    assert sorted(spread(lambda n: [n, -n], range(1, 501), int, 3)) == [
        n for n in range(-500, 501) if n
    ]
    parent, (readable, writable) = os.getpid(), os.pipe()

    def work(_):
        if os.getpid() == parent:
            return os.read(readable, 1)  # Until the child has taken the other task.
        os.write(writable, b"x")
        return os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(ChildProcessError):
        list(spread(work, [1, 1], int, 2))


def test_the_child_ends_with_the_block():
    with forked(lambda: iter(os.getpid, None)) as items:
        child = next(items)
    assert not psutil.pid_exists(child)


def test_a_long_list_prints_what_a_pipe_of_it_does(tmp_path):
    lines = [*crawl_like(40_000), "javascript:;", "example.com/a", "https://a.org/\thttps://b.org/"]
    (path := tmp_path / "stdin").write_text("\n".join(lines))
    assert path.stat().st_size > 2_000_000
    long, piped = dedupsite("dedup", path), dedupsite("dedup", "-", stdin=path.read_text())
    assert (long.returncode, long.stdout) == (0, piped.stdout)
    assert long.stderr.replace(f"{tmp_path}/", "") == piped.stderr
