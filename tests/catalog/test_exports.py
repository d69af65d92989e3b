import csv
import io
import json

import openpyxl
import pytest

from dedupsite.catalog.exports.streams import ExportFailed
from dedupsite.catalog.exports.tables import Table
from dedupsite.catalog.exports.writers import write_table
from dedupsite.catalog.models import Upload
from tests.support.uploads import current, imported

pytestmark = pytest.mark.usefixtures("transactional_db")
A, B = "https://example.com/新闻", "https://example.com/b"
CRAWL = [
    "标题,网址,status",
    f"首页,{A},200",
    f"again,{A}#top,-1",
    "bad,javascript:;,0",
    f"b,{B},404",
]


def exported(what, format_name):
    file = io.BytesIO()
    write_table(Table(current(), None, what), format_name, file)
    return file.getvalue()


def cells(what, format_name):
    content = exported(what, format_name)
    if format_name == "csv":
        assert content.startswith(b"\xef\xbb\xbf")
        return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    rows = list(openpyxl.load_workbook(io.BytesIO(content)).active)
    assert all(cell.data_type != "f" for row in rows for cell in row)
    return [["" if cell.value is None else str(cell.value) for cell in row] for row in rows]


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_kept_rows_come_back_in_their_own_columns(format_name):
    imported(CRAWL)
    assert cells("kept", format_name) == [row.split(",") for row in CRAWL[:2] + CRAWL[4:]]


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_a_duplicates_row_has_its_verdict_and_its_own_columns(format_name):
    imported(CRAWL, name="crawl.csv")
    assert dict(zip(*cells("duplicates", format_name), strict=True)) == {
        "file": "crawl.csv",
        "line": "3",
        "url": f"{A}#top",
        "status": "duplicate",
        "canonical": "https://example.com/%E6%96%B0%E9%97%BB",
        "reason": "fragment",
        "note": "",
        "first file": "crawl.csv",
        "first line": "2",
        "first url": A,
        "标题": "again",
        "status (original)": "-1",
    }


def test_files_of_different_shapes_share_one_table():
    imported(CRAWL[:2])
    imported([B])
    imported([json.dumps({"url": B, "method": "post", "body": "a=1"})])
    rows = [json.loads(line) for line in exported("kept", "jsonl").splitlines()]
    assert rows[:2] == [{"url": A, "标题": "首页", "status": "200"}, {"url": B}]
    assert (rows[2]["method"], rows[2]["request body"]) == ("post", "a=1")
    assert [row[:2] for row in cells("kept", "csv")] == [
        ["url", "标题"],
        [A, "首页"],
        [B, ""],
        [B, ""],
    ]


@pytest.mark.parametrize(
    ("what", "lines"),
    [("kept", [A, B]), ("duplicates", [f"{A}#top"]), ("rejections", ["javascript:;"])],
)
def test_text_is_one_url_a_line(what, lines):
    imported(CRAWL)
    assert exported(what, "text").decode().splitlines() == lines


def test_the_report_accounts_for_every_record():
    imported(CRAWL)
    rows = [json.loads(line) for line in exported("report", "jsonl").splitlines()]
    assert [row["status"] for row in rows] == ["new", "duplicate", "rejected", "new"]
    assert rows[0]["columns"] == {"标题": "首页", "status": "200"}
    assert exported("report", "text").decode().splitlines()[1] == f"duplicate\tfragment\t{A}#top"


def test_no_cell_can_run_as_a_formula():
    values = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "＝1"]
    markup = "<r></is><f>1+1</f><is></r>"
    imported([json.dumps({"url": f"{B}{n}", "=h": v}) for n, v in enumerate([*values, markup])])
    assert [row[1] for row in cells("kept", "csv")] == [*(f"'{v}" for v in ["=h", *values]), markup]
    assert [row[1] for row in cells("kept", "xlsx")] == ["=h", *values, markup]


def test_what_xlsx_cannot_hold_is_refused_rather_than_cut():
    imported([B.ljust(32_768, "x")])
    with pytest.raises(ExportFailed, match="row 2 has a cell of more than"):
        exported("kept", "xlsx")
    Upload.objects.update(new=1_048_576)
    with pytest.raises(ExportFailed, match="XLSX holds 1,048,575 rows"):
        exported("kept", "xlsx")
