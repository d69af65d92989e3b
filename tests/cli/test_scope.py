import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.support.commands import dedupsite
from tests.support.texts import article, lines_of

SCOPES = [
    "--domain=EXAMPLE.com",
    "--match=/item/* --match=*.png",
    "--exclude=*a=1*",
    "--no-static",
    "--with-params",
    "--status=200,3xx",
    "--type=html",
]


def crawl(rng):
    """URLs come again, with other responses."""
    for _ in range(100):
        host = rng.choice(["https://example.com", "https://www.example.com", "notexample.com"])
        path = rng.choice(["/s", "/item/1", "/item/2", "/a.png"]) + rng.choice(["", "?a=1", "?a=2"])
        row = {"url": host + path, "text": article(rng.randrange(9))}
        row |= {
            "status": rng.choice([200, 200, 404, 500]),
            "content_type": rng.choice(["text/html", "image/png"]),
        }
        yield row | rng.choice([{}] * 12 + [{"url": "mailto:a"}, {"method": "POST", "body": "a=1"}])


def results(*words):
    result = dedupsite(*words, "--report=report")
    assert result.returncode == 0, result.stderr
    rows = [json.loads(line) for line in Path("report").read_text().splitlines()]
    # A file's records come out as written, and a collection's with their fields in its own order.
    lines = [json.loads(x) if x.startswith("{") else x for x in result.stdout.splitlines()]
    return lines, rows, re.search(r"[0-9]+ records: .*", result.stderr)[0]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        Path(f"{seed}.jsonl").write_text("\n".join(lines_of(crawl(random.Random(seed)))))
    Path("3.csv").write_text("url\nhttps://example.com/bare?b=1\nhttps://example.com/bare.css\n")
    return ["1.jsonl", "2.jsonl", "3.csv"]


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize("scope", SCOPES)
def test_every_record_is_accounted_for_in_files_and_collections_alike(
    files, scope, transactional_db
):
    scope = scope.split()
    listed, report, summary = results("dedup", *files, *scope)
    assert (listed, report, summary) == results("dedup", *files, *scope, "--collection=c")
    counts = Counter(row["status"] for row in report)
    statuses = ("new", "duplicate", "excluded", "rejected")
    assert summary == "202 records: " + ", ".join(f"{counts[name]} {name}" for name in statuses)
    assert len(listed) == counts["new"]
    reasons = {row["reason"] for row in report if row["status"] == "excluded"}
    assert reasons == {f"out of scope: {scope[0].partition('=')[0]}"}

    assert dedupsite("export", "c", "--what=distinct", *scope).stdout.splitlines() == listed
    clean, clean_report, _ = results("clean", *files, *scope)
    assert dedupsite("export", "c", *scope).stdout.splitlines() == clean
    exported = dedupsite("export", "c", "--what=report", *scope).stdout.splitlines()
    assert [line.split()[0] for line in exported] == [row["status"] for row in clean_report]
    for command in ("clean --for=endpoints", "similar --by=template --keep=1", "neardup --keep=1"):
        words = [*command.split(), *scope]
        kept, rows, _ = in_files = results(*words, *files)
        assert in_files == results(*words, "--collection=c")
        assert len(rows) == 202
        assert len(kept) <= sum(row["status"] not in ("excluded", "dropped") for row in rows)
        assert command[0] == "n" or set(kept) <= set(listed)
    endpoints = dedupsite("clean", "--for=endpoints", "--collection=c", "--apply", *scope).stdout
    assert dedupsite("export", "c", *scope).stdout == endpoints != ""


def test_the_latest_response_decides_for_all_of_a_urls_records():
    rows = [{"url": "https://example.com/a", "status": status} for status in (500, 200)]
    assert dedupsite(
        "dedup", "-", "--status=200", stdin="\n".join(lines_of(rows))
    ).stdout.split() == [rows[0]["url"]]
    assert dedupsite("dedup", "-", "--status=500", stdin="\n".join(lines_of(rows))).stdout == ""


def test_a_filter_does_not_remember_what_was_excluded(files, tmp_path):
    words = ["dedup", "3.csv", f"--filter=bloom://{tmp_path}/seen"]
    assert dedupsite(*words, "--no-static").stdout.split() == ["https://example.com/bare?b=1"]
    assert dedupsite(*words).stdout.split() == ["https://example.com/bare.css"]


@pytest.mark.parametrize("command", ["dedup", "similar", "neardup", "clean", "compare 2.jsonl"])
def test_a_bad_scope_stops_the_command_and_an_empty_one_is_named(files, command):
    bad = dedupsite(*command.split(), "missing.txt", "--status=ok")
    assert (bad.returncode, "'ok' is not a status" in bad.stderr) == (1, True)
    empty = dedupsite(*command.split(), "1.jsonl", "--domain=other.test")
    assert (empty.returncode, empty.stdout) == (0, "")
    assert "The scope matches nothing." in empty.stderr
