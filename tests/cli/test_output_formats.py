import csv
import json
import os
import pty
import subprocess

import openpyxl
import pytest
from lxml import etree
from pyarrow.parquet import read_table

from tests.support.commands import PYTHON, dedupsite, environment

pytestmark = pytest.mark.embedded
A, B = "https://a.example/新闻", "https://a.example/b?x=1"
TEXT = "the quick brown fox jumps over the lazy dog by the river every single morning"
CRAWL = f"""url,status,title,text
{A},200,=News,{TEXT}
{B},200,B,{TEXT} again
https://a.example/b?x=2,500,,
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (own := tmp_path / "files").mkdir()
    monkeypatch.chdir(own)
    (own / "in.csv").write_text(CRAWL)
    return own


def run(line, status=0, **variables):
    result = dedupsite(*line.split(), **variables)
    assert result.returncode == status, result.stderr
    return result


def rows_in(path):
    if path.suffix == ".parquet":
        return read_table(path).to_pylist()
    if path.suffix == ".XLSX":
        header, *rows = openpyxl.load_workbook(path.open("rb")).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    lines = path.read_text("utf-8-sig").splitlines()
    return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("name", ["out.csv", "out.XLSX", "out.parquet"])
@pytest.mark.parametrize(
    ("command", "column", "expected"),
    [
        ("clean in.csv --status 200", "url", [A, B]),
        ("dedup in.csv in.csv --status 200", "url", [A, B]),
        ("similar in.csv --verdicts", "url", [B, "https://a.example/b?x=2"]),
        ("similar in.csv --keep 1", "url", [A, B]),
        ("neardup in.csv", "url", [A, B]),
        ("neardup in.csv --keep 2 --status 200", "text", [TEXT, f"{TEXT} again"]),
        ("compare in.csv in.csv", "change", ["unchanged"] * 3),
        ("traps in.csv", "pattern", []),
        ("suggest in.csv", "parameter", []),
    ],
)
def test_the_extension_picks_the_format(folder, command, column, expected, name):
    assert run(f"{command} -o {name}").stdout == ""
    assert sorted(row[column] for row in rows_in(folder / name)) == sorted(expected)


def test_the_named_format_wins_and_a_dash_is_standard_output(folder):
    run("clean in.csv -o out.csv --output-format jsonl")
    first = json.loads((folder / "out.csv").read_text().splitlines()[0])
    assert (first["url"], first["status"], first["title"]) == (A, 200, "=News")
    assert run("clean in.csv -o -").stdout == run("clean in.csv").stdout != ""


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("clean absent -o out.conf", "or give --output-format. The choices are text (.txt), csv"),
        ("dedup absent -o out.xml", "cannot be written as sitemap"),
        ("clean in.csv -o in.csv", "-o would overwrite the input in.csv"),
        ("clean absent -o out.nginx.conf", "cannot be written as nginx"),
        ("similar absent --output-format text", "The choices are jsonl"),
        ("clean in.csv -o r.jsonl --report ./r.jsonl", "-o would overwrite --report"),
        ("suggest in.csv -o r.jsonl --robots r.jsonl", "-o would overwrite --robots"),
        ("suggest in.csv -o r.jsonl --rules r.jsonl", "-o would overwrite the rules file"),
        ("clean . -o out.txt", "would be read as part of the folder"),
        ("clean in.csv --status 500 -o s.xml", "no page is fit for a sitemap"),
        ("export c --what robots -o out.csv", "cannot be written as csv"),
    ],
)
def test_a_refused_output_leaves_nothing(folder, line, cause):
    assert cause in run(line, 1).stderr
    assert (os.listdir(), (folder / "in.csv").read_text()) == (["in.csv"], CRAWL)


@pytest.mark.slow
@pytest.mark.parametrize("more", [[], ["-o", "/dev/stdout"]])
def test_a_binary_format_does_not_go_to_a_terminal(more):
    ends = pty.openpty()
    words = [*PYTHON, "dedupsite", "dedup", "in.csv", "--output-format", "parquet", *more]
    result = subprocess.run(words, stdout=ends[1], stderr=subprocess.PIPE, env=environment())
    for end in ends:
        os.close(end)
    assert (result.returncode, b"Parquet is not text" in result.stderr) == (1, True)


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize("output", ["-o out.txt", "--output-format csv -o /dev/full"])
@pytest.mark.parametrize("memory", ["--filter bloom://{}/seen", "--collection c"])
def test_the_urls_of_an_abandoned_output_come_again(tmp_path, migrated_home, memory, output):
    own, memory = {"DEDUPSITE_HOME": str(migrated_home)}, memory.format(tmp_path)
    (tmp_path / "bad.gz").write_bytes(b"\x1f\x8b\x08\0")
    # Each run fails once it has read the first file. A collection checks all its files first.
    failing = "--report /dev/full" if "--collection" in memory else f"{tmp_path}/bad.gz"
    failing = "" if "/dev/full" in output else failing
    run(f"dedup in.csv {failing} {memory} {output}", 1, **own)
    assert os.listdir() == ["in.csv"]
    run(f"dedup in.csv in.csv {memory} -o out.csv", **own)
    assert len(rows_in(tmp_path / "files/out.csv")) == 3
    assert run(f"dedup in.csv {memory}", **own).stdout == ""


@pytest.mark.slow
def test_a_large_sitemap_has_an_index_and_appears_whole_or_not_at_all(folder):
    urls = [f"https://a.example/p{n}" for n in range(50_001)]
    (folder / "urls.txt").write_text("\n".join([*urls, "http://b.example/"]))
    result = run("clean urls.txt --output-format sitemap", 1)
    assert (result.stdout, "needs several files" in result.stderr) == ("", True)
    (folder / "s-b.example_http.xml").write_text(A)
    assert (
        "would overwrite the input" in run("clean urls.txt s-b.example_http.xml -o s.xml", 1).stderr
    )
    assert sorted(os.listdir()) == ["in.csv", "s-b.example_http.xml", "urls.txt"]
    assert "has no HTTP statuses" in run("clean urls.txt -o s.xml").stderr
    index = [entry[0].text for entry in etree.parse("s.xml").getroot()]
    assert index == ["https://a.example/s-1.xml", "https://a.example/s-2.xml"]
    assert len(etree.parse("s-1.xml").getroot()) == 50_000
    back = run("dedup s-1.xml s-2.xml s-b.example_http.xml").stdout.split()
    assert (back, len(os.listdir())) == ([*urls, "http://b.example/"], 6)


@pytest.mark.slow
def test_files_and_a_collection_give_one_sitemap_and_one_table(migrated_home):
    own = {"DEDUPSITE_HOME": str(migrated_home)}
    run("dedup in.csv --collection c", **own)
    sitemap, table = (run(f"clean in.csv --output-format {f}").stdout for f in ("sitemap", "csv"))
    assert len(etree.fromstring(sitemap.encode())) == 2
    for line in (
        "export c --format",
        "export c --output-format",
        "clean --collection c --output-format",
    ):
        assert run(f"{line} sitemap", **own).stdout == sitemap
    assert run("clean --collection c --output-format csv", **own).stdout == table
