import json

import pytest

from tests.support.commands import dedupsite
from tests.support.uploads import imported

A = "https://example.com"
LINES = [f"{A}/i/1", f"{A}/about", f"{A}/i/2?c=1", "javascript:;", f"{A}/i/3", f"{A}/i/1#top"]


@pytest.fixture(params=["file", "collection"])
def similar(request, transactional_db):
    if request.param == "collection":
        imported(LINES, name="stdin")
    source = "-" if request.param == "file" else "--collection=c"
    return lambda *words: dedupsite(
        "similar", source, "--by=template", *words, stdin="\n".join(LINES)
    )


def test_clusters_are_printed_as_json(similar):
    assert json.loads(similar().stdout) == {
        "kind": "template",
        "pattern": f"{A}/i/{{id}}?c",
        "representative": LINES[2],
        "members": [LINES[0], LINES[2], LINES[4]],
    }
    assert json.loads(similar("--significant=c").stdout)["members"] == [LINES[0], LINES[4]]


def test_keep_thins_the_list_and_the_report_accounts_for_every_record(similar, tmp_path):
    assert similar("--keep=2", "--report", tmp_path / "r").stdout.split() == LINES[2::-1]
    rows = [json.loads(line) for line in (tmp_path / "r").read_text().splitlines()]
    assert [row["status"] for row in rows] == [
        "new",
        "new",
        "new",
        "rejected",
        "dropped",
        "duplicate",
    ]
    assert (rows[4]["first"]["line"], rows[4]["reason"]) == (
        3,
        f"similar (template): {A}/i/{{id}}?c",
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "stdin: the file is empty"),
        ("- --keep=0", "must be from 1"),
        ("- --significant=a=1", "one parameter"),
    ],
)
def test_bad_options_are_named(words, cause):
    assert cause in dedupsite("similar", *words.split()).stderr
