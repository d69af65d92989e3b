"""`dedup --collection` prints each URL in some run, whatever became of the earlier ones."""

import json
import select
import subprocess

import pytest

from dedupsite.catalog.models import Printed
from tests.support.commands import PYTHON, dedupsite, environment
from tests.support.uploads import numbered, stopped_after_one_step

pytestmark = pytest.mark.usefixtures("transactional_db")
A, B, C = (f"https://{host}.example/" for host in "abc")


def printed(urls, *options):
    result = dedupsite("dedup", "-", "--collection=c", *options, stdin="\n".join(urls))
    assert result.returncode == 0
    return result.stdout.split()


def started(path):
    words = [*PYTHON, "dedupsite", "dedup", str(path), "--collection=c"]
    return subprocess.Popen(words, stdout=subprocess.PIPE, env=environment(), text=True)


def test_what_a_scope_left_out_is_printed_once_by_a_later_run(tmp_path):
    assert printed([A, B, C], "--domain=a.example") == [A]
    assert printed([A, B, C, B], "--exclude=*c.example*") == [B]
    report = tmp_path / "report"
    assert printed([A, f"{C}#top", C, f"{A}new", B], "--report", report) == [f"{C}#top", f"{A}new"]
    statuses = [json.loads(line)["status"] for line in report.read_text().splitlines()]
    assert statuses == ["duplicate", "new", "duplicate", "new", "duplicate"]
    assert printed([A, B, C]) == []


@pytest.mark.slow
def test_what_a_partial_upload_stored_is_printed_once():
    partial = stopped_after_one_step(urls := numbered(12_000))
    assert printed(urls) == urls
    assert printed(urls) == []
    assert dedupsite("remove", "c", partial.pk).returncode == 0
    assert (printed(urls), Printed.objects.count()) == ([], 0)


@pytest.mark.slow
@pytest.mark.unforked
@pytest.mark.parametrize("end", ["kill", "close"])
def test_a_run_that_ends_while_it_prints_loses_nothing(tmp_path, end):
    (path := tmp_path / "urls.txt").write_text("\n".join(urls := numbered(12_000)))
    with started(path) as process:
        select.select([process.stdout], [], [], 120)
        process.kill() if end == "kill" else process.stdout.close()
        assert process.wait(60) in (-9, 141)
    assert printed(urls) == urls
    assert printed(urls) == []


@pytest.mark.slow
def test_a_run_does_not_print_what_another_is_printing(tmp_path):
    (path := tmp_path / "urls.txt").write_text("\n".join(urls := numbered(12_000)))
    with started(path) as first:
        select.select([first.stdout], [], [], 120)
        with started(path) as second:
            select.select([second.stdout], [], [], 3)
            assert (first.stdout.read().split(), second.stdout.read()) == (urls, "")
