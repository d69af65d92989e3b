import json

import pytest

from tests.support.commands import dedupsite
from tests.support.texts import article, edited, lines_of, plain_similarity

A, B = article(1), article(2)
RECORDS = [
    {"id": 1, "text": A},
    {"id": "two", "url": "https://example.com/2", "text": B},
    {"url": "https://example.com/3", "text": edited(A)},
    {"text": A},
    {"url": "https://example.com/no-text"},
]
INPUT = "\n".join(lines_of(RECORDS))


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def test_it_prints_a_cluster_a_line_with_ids_or_what_stands_in_for_them():
    result = dedupsite("neardup", "-", stdin=INPUT)
    (cluster,) = rows(result.stdout)
    assert cluster["representative"] == 1
    assert [(m["id"], m["similarity"], m["distance"] > 0) for m in cluster["members"]] == [
        (1, 1, False),
        ("https://example.com/3", round(plain_similarity(A, edited(A)), 4), True),
        ("stdin:4", 1, False),
    ]
    assert "1 of the records have no document" in result.stderr


@pytest.mark.usefixtures("transactional_db")
def test_keep_prints_what_remains_and_reports_what_went_on_files_and_stored(tmp_path):
    file, report = tmp_path / "pages.jsonl", tmp_path / "report.jsonl"
    file.write_text(INPUT)
    dedupsite("dedup", file, "--collection=c")
    for source in ([file], ["--collection=c", "--threshold=0.6"]):
        result = dedupsite("neardup", "--keep", *source, "--report", report)
        assert rows(result.stdout) == [RECORDS[n] for n in (0, 1, 4)]
        went = [row for row in rows(report.read_text()) if row["status"] == "dropped"]
        assert [(row["line"], row["first"]["line"]) for row in went] == [(3, 1), (4, 1)]
        assert went[1]["reason"] == "similar (text): similarity 1.00, distance 0"


@pytest.mark.usefixtures("transactional_db")
def test_pages_in_which_no_text_is_found_join_no_cluster(tmp_path):
    pages = [{"html": "<img src=a.png>"}, {"html": "<script>b()</script>"}, *[{"text": ""}] * 2]
    records = [{"id": n, "url": f"https://example.com/{n}", **page} for n, page in enumerate(pages)]
    file = tmp_path / "pages.jsonl"
    file.write_text("\n".join(lines_of(records)))
    dedupsite("dedup", file, "--collection=c")
    for source in (file, "--collection=c"):
        (cluster,) = rows(dedupsite("neardup", source).stdout)
        assert (cluster["representative"], [m["id"] for m in cluster["members"]]) == (2, [2, 3])


def test_loose_files_are_documents(tmp_path):
    (tmp_path / "a.txt").write_text(A)
    (tmp_path / "b.html").write_text(f"<html><script>x()</script><body><p>{A}</p>")
    result = dedupsite("neardup", *sorted(tmp_path.iterdir()), "--method=simhash")
    (cluster,) = rows(result.stdout)
    assert [m["id"] for m in cluster["members"]] == [f"{tmp_path}/a.txt", f"{tmp_path}/b.html"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-"], "no record has a document"),
        (["-", "--threshold=3"], "similarity from 0.1 to 1"),
        (["-", "--keep=0"], "must be from 1"),
        (["-", "--collection=c"], "either files or --collection"),
    ],
)
def test_unusable_input_gives_a_one_line_cause(words, cause):
    result = dedupsite("neardup", *words, stdin="https://example.com/")
    assert result.returncode
    assert cause in result.stderr.splitlines()[-1]
