"""Reading shows its progress on a terminal, whatever the input."""

import os
import sys
from contextlib import contextmanager

import pytest

from dedupsite.cli.common import inputs
from dedupsite.readers import ReadOptions

LIST = b"https://example.com/a\n" * 10


@pytest.fixture
def shown(monkeypatch):
    """Give a function that reads the paths, and returns the amounts and totals that were drawn."""

    def read(*paths, printing_there=False, **wanted):
        drawn = []

        @contextmanager
        def bar(name, unit, wanted):
            yield lambda *both: drawn.extend([both] * bool(wanted))

        monkeypatch.setattr(inputs, "progress_bar", bar)
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: printing_there)
        list(inputs.batches_of(list(map(str, paths)), ReadOptions(), **wanted))
        return drawn

    return read


def test_files_and_folders_share_one_bar(shown, tmp_path):
    (folder := tmp_path / "lists").mkdir()
    for path in (tmp_path / "a", folder / "b", folder / "c"):
        path.write_bytes(LIST)
    drawn = shown(tmp_path / "a", folder, tmp_path / "a")
    assert drawn == [(n * len(LIST), 4 * len(LIST)) for n in range(1, 5)]


def test_a_pipe_has_a_count_and_no_total(shown):
    readable, writable = os.pipe()
    os.write(writable, LIST)
    os.close(writable)
    assert shown(f"/dev/fd/{readable}") == [(len(LIST), 0)]
    os.close(readable)


def test_the_bar_gives_way_only_to_urls_that_are_printed_during_the_reading(shown, tmp_path):
    (path := tmp_path / "a").write_bytes(LIST)
    assert shown(path, printing_there=True) == []
    assert shown(path, printing_there=True, responses=True) == [(len(LIST), len(LIST))]
