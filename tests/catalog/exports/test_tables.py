import csv
import io
import json
import zipfile

import openpyxl
import pytest

from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.exports.writers import write_table
from dedupsite.catalog.models import Record, Upload
from dedupsite.catalog.records.stream import ExportFailed
from tests.support.uploads import analyze, current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")
A, B = "https://example.com/新闻", "https://example.com/b"
GONE = "https://example.com/gone"
CRAWL = [
    "标题,网址,status",
    f"首页,{A},200",
    f"again,{A}#top,-1",
    "bad,javascript:;,0",
    f"b,{B},200",
    f"gone,{GONE},404",
]


def exported(what, format_name):
    analyze()
    file = io.BytesIO()
    write_table(table_of(current(), None, what), format_name, file)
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
    assert cells("kept", format_name) == [row.split(",") for row in CRAWL[:2] + CRAWL[4:5]]
    assert cells("distinct", format_name) == [row.split(",") for row in CRAWL[:2] + CRAWL[4:]]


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
    [
        ("kept", [A, B]),
        ("distinct", [A, B, GONE]),
        ("duplicates", [f"{A}#top"]),
        ("rejections", ["javascript:;"]),
    ],
)
def test_text_is_one_url_a_line(what, lines):
    imported(CRAWL)
    assert exported(what, "text").decode().splitlines() == lines


def test_the_report_accounts_for_every_record():
    imported(CRAWL)
    rows = [json.loads(line) for line in exported("report", "jsonl").splitlines()]
    assert [row["status"] for row in rows] == ["new", "duplicate", "rejected", "new", "excluded"]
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


@pytest.mark.parametrize("what", ["kept", "report"])
@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_a_wide_table_keeps_every_column(what, format_name):
    row = {"url": B, **{f"c{n}": f"v{n}" for n in range(800)}, "text": "Some words"}
    imported([",".join(row), ",".join(row.values())])
    assert dict(zip(*cells(what, format_name), strict=True)).items() >= row.items()


def test_a_column_that_is_the_url_in_another_member_stays():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("1.csv", f"link,z\n{A},1\n")
        archive.writestr("2.csv", f"url,link\n{B},anchor\n")
    imported(file.getvalue())
    assert cells("kept", "csv") == [["url", "z", "link"], [A, "1", ""], [B, "", "anchor"]]
    assert json.loads(exported("kept", "jsonl").splitlines()[1]) == {"url": B, "link": "anchor"}
    assert dict(zip(*cells("report", "csv")[::2], strict=True))["link"] == "anchor"


def test_a_renamed_column_does_not_take_anothers_place():
    imported(["url,status,status (original)", f"{B},1,2"])
    row = dict(zip(*cells("report", "csv"), strict=True))
    assert (row["status"], row["status (original) (2)"], row["status (original)"]) == (
        "new",
        "1",
        "2",
    )


def test_more_columns_than_a_table_holds_are_refused_but_fit_json_lines():
    rows = [{"url": f"{B}{n}", **{f"c{n}.{m}": 1 for m in range(400)}} for n in range(42)]
    imported(map(json.dumps, rows))
    with pytest.raises(ExportFailed, match="more than 16,384 columns"):
        exported("kept", "csv")
    assert list(map(json.loads, exported("kept", "jsonl").splitlines())) == rows


def test_text_that_looks_like_an_xlsx_escape_survives_the_export():
    endings = [
        "Due_x0020_Date",
        "_x005F_x0041_",
        "_x0041_x0042_",
        "x005F_",
        "_x0041\x01b",
        "a\x1bb",
    ]
    imported(urls := [f"{B}/{ending}" for ending in endings])
    assert kept(imported(exported("kept", "xlsx"), "again").collection) == kept(current())
    assert (
        list(
            Record.objects.filter(collection=current("again"))
            .order_by("place")
            .values_list("text", flat=True)
        )
        == urls
    )


def test_a_cell_is_measured_as_xlsx_measures_it():
    imported([json.dumps({"url": B, "title": "😀" * 16_383})])
    assert cells("kept", "xlsx")[1][1] == "😀" * 16_383
    imported([json.dumps({"url": A, "title": "😀" * 16_384})])
    with pytest.raises(ExportFailed, match="row 3 has a cell of more than"):
        exported("kept", "xlsx")


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_a_table_without_a_header_goes_back_without_one(format_name):
    imported([f"x,{A},one", f"y,{B},two", f"z,{A},three"])
    assert cells("kept", format_name) == [["x", A, "one"], ["y", B, "two"]]
    assert cells("duplicates", format_name)[0][:2] == ["file", "line"]
    imported(["url,note", f"{GONE},four"])
    assert cells("distinct", format_name)[0] == ["url", "column 1", "column 3", "note"]
