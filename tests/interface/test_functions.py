import gc
import json
import os
import re
import signal
import subprocess
import sys
from collections import namedtuple
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

import dedupsite
from dedupsite.interface import results
from similarity.analysis import buckets
from tests.support import commands
from tests.support.crawls import SITE, fetch, warc
from tests.support.manual import example

A, B = f"{SITE}/a", f"{SITE}/b"


def page(name, words=""):
    return fetch(f"/{name}", f"<p>The {name} is glazed by hand and fired twice. {words}</p>", name)


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = warc([page("mug"), page("jug"), page("bowl")])
    for name in ("crawl.warc.gz", "week1.warc.gz"):
        Path(name).write_bytes(old)
    Path("week2.warc.gz").write_bytes(warc([page("mug", "It is blue."), page("jug"), page("cup")]))
    Path("links.txt").write_text(f"{A}\n{A}#top\n{B}\n")
    Path("example.com").mkdir()


def printed(*words):
    result = commands.dedupsite(*words)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_first_screen_of_the_readme_runs():
    screen = "\n".join((commands.ROOT / "README.md").read_text().splitlines()[:25])
    code, names = re.search(r"```python\n(.*?)```", screen, re.DOTALL)[1], {}
    exec(code, names)
    printed(*re.search(r"^\./run (documents [^#]*)", screen, re.MULTILINE)[1].split())
    written = map(json.loads, Path("documents.jsonl").read_text().splitlines())
    assert len([line for line in code.splitlines() if line]) == 3
    assert names["urls"] == [f"{SITE}/mug", f"{SITE}/jug", f"{SITE}/bowl"]
    assert names["texts"] == [row["text"] for row in written]
    assert "The jug is glazed" in names["texts"][1]


def test_the_manual_runs_and_its_state_gives_no_more_changes(capsys):
    exec(example("python.md", "import dedupsite"), {})
    assert "dropped https://example.com/a" in capsys.readouterr().out
    exec(example("python.md", "import json"), {})
    changes = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert changes == ["changed", "added", "unseen"]
    again = dedupsite.documents("week2.warc.gz", since="state.jsonl")
    assert [row["change"] for row in again] == ["unseen"]
    assert len(again.state) == 4


def test_the_answers_are_the_commands():
    old, new = "week1.warc.gz", "week2.warc.gz"
    assert [*dedupsite.documents(old, markdown=True)] == printed("documents", old, "--markdown")
    found = dedupsite.compare(old, new, by="page", diff=True, scope={"exclude": "/cup"})
    assert [*found] == printed("compare", old, new, "--by=page", "--diff", "--exclude=/cup")
    assert [row["change"] for row in found] == ["changed", "unchanged", "gone"]


@pytest.mark.parametrize(
    "given",
    [
        "links.txt",
        ["links.txt"],
        [Path("links.txt"), "links.txt"],
        [A, f"{A}#top", B],
        np.array([A, B]),
        (url for url in [A.encode(), float("nan"), B]),
        [{"url": A}, {"url": B}],
        [*map(namedtuple("Link", "url"), [A, B])],
    ],
)
def test_paths_urls_and_rows_are_told_apart(given):
    assert dedupsite.clean(given).urls == [A, B]


def test_urls_need_no_scheme():
    assert dedupsite.clean(["example.com", "example.org"]).urls == ["example.com", "example.org"]
    assert dedupsite.clean(["/", "/a"], base=SITE).urls == ["/", "/a"]


def test_each_record_has_a_row():
    rules, scope = dedupsite.Rules.of("trackers"), dedupsite.Scope(exclude=("/b",))
    found = dedupsite.clean([A, f"{A}?utm_source=x", B, "http://["], rules=rules, scope=scope)
    assert [(row.line, row.status, row.first) for row in found] == [
        (1, "new", None),
        (2, "duplicate", A),
        (3, "excluded", None),
        (4, "rejected", None),
    ]
    assert found.rejected == found[-1:]


def test_the_values_of_a_data_frame_are_read():
    html = "<title>Tasse</title><p>Gebrannt über Nacht, in einer kleinen Werkstatt.</p>".encode()
    rows = [
        {"url": A, "status": np.float64(200), "html": html, "timestamp": datetime(2026, 1, 2, 3)},
        {"url": B, "status": np.int64(404), "html": np.nan, "timestamp": np.datetime64("NaT")},
        {"url": np.nan, "status": np.float32("nan"), "html": None, "tags": np.array([1, 2])},
    ]
    found = dedupsite.documents(rows, report=True)
    assert [(row["url"], row["fetched"]) for row in found] == [(A, "2026-01-02T03:00:00Z")]
    assert "über Nacht" in found[0]["text"]
    assert [row.status for row in found.report] == ["new", "excluded", "rejected"]
    assert [row.line for row in found.rejected] == [3]


def test_a_page_in_bytes_is_decoded_by_what_it_declares():
    text = "这只杯子是手工上釉的，在河边的作坊里烧了两次。"
    html = f"<meta charset=gbk><p>{text}</p>".encode("gbk")
    assert dedupsite.documents([{"url": A, "status": 200, "html": html}])[0]["text"] == text


class Table(list):
    columns = ("url",)


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        (A, {}, "no URL is ever fetched"),
        ("missing.warc", {}, "missing.warc: No such file"),
        (["missing.warc.gz"], {}, "No such file"),
        (["links.txt", "missing"], {}, "missing: No such file"),
        (["links.txt", A], {}, "stands among URLs"),
        (["example.com"], {}, "a folder or a URL"),
        ([Path("links.txt"), {"url": A}], {}, "cannot be mixed"),
        ([], {}, "empty"),
        (None, {}, "not NoneType"),
        ({"url": [A]}, {}, "not dict"),
        (Table(["url"]), {}, "not Table"),
        ([A, 7], {}, "row 2 must be a URL or a dict"),
        ([{"name": "mug"}], {}, "column="),
        ("crawl.warc.gz", {"format": "jsonl"}, "change format="),
        ([A], {"encoding": "nonsense"}, "nonsense"),
        ([A], {"domain": "a.example"}, "belongs in scope="),
        ([A], {"scope": {"domian": "a.example"}}, "domian"),
        ([A], {"scope": {"status": 9}}, "not a status"),
        ([A], {"rules": "missing.json"}, "missing.json: No such file"),
        ([A], {"rules": "links.txt"}, "not JSON"),
        ([A], {"purpose": "all"}, "purpose must be"),
        ([A], {"slugs": 3}, "endpoints"),
        ([A], {"threshold": 3}, "from 0.1 to 1"),
        ([A], {"since": "missing.jsonl"}, "No such file"),
        ([A], {"since": [{"url": A}]}, "since: row 1 is no document"),
        ([A], {"new": [A], "ignore_text": "("}, "no regular expression"),
        ([A], {"new": [{"text": "Only a text."}]}, "new: it has no URLs"),
    ],
)
def test_all_that_is_unusable_raises_the_one_error(given, options, cause):
    function = dedupsite.documents if {"threshold", "since"} & {*options} else dedupsite.clean
    with pytest.raises(dedupsite.Error, match=cause):
        (dedupsite.compare if "new" in options else function)(given, **options)


def test_the_process_is_left_as_it_was_also_when_rows_wait_on_disk(monkeypatch, capfd):
    def state():
        handlers = [*map(signal.getsignal, signal.Signals)]
        return len(os.listdir("/dev/fd")), gc.isenabled(), gc.get_freeze_count(), handlers

    earlier = [*dedupsite.documents("week1.warc.gz")]
    expected = [*dedupsite.documents("week2.warc.gz", since=earlier)]
    monkeypatch.setattr(results, "MAX_BYTES_IN_MEMORY", 400)
    monkeypatch.setattr(buckets, "MAX_ITEMS_IN_MEMORY", 1)
    before = state()
    with dedupsite.documents("week2.warc.gz", since=earlier, report=True) as found:
        assert [*found] == expected
        assert state() != before
    assert len([*dedupsite.documents("week2.warc.gz", since=earlier).state]) == 4
    assert state() == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_the_import_is_lazy_and_django_is_never_loaded():
    code = """import sys, dedupsite as d
assert "dedupsite.readers" not in sys.modules
d.clean("links.txt"), d.documents("crawl.warc.gz"), d.compare("links.txt", "links.txt")
assert all(getattr(d, name) for name in d.__all__) and "django" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
