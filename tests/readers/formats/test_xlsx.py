import datetime
import io
import re
import zipfile

import pytest
import xlsxwriter

from dedupsite.readers import AmbiguousInput, InputError, Reading
from tests.readers.reading import A, B, C, read, understood, urls, zip_of

SHEET = "xl/worksheets/sheet1.xml"


def workbook(**sheets):
    """A pair is a link and the text that it shows."""
    file = io.BytesIO()
    options = {"strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    if isinstance(cell, tuple):
                        sheet.write_url(y, x, cell[0], string=cell[1])
                    else:
                        sheet.write(y, x, cell)
    return file.getvalue()


def edited(content, member, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = re.sub(old, new, members[member])
    return zip_of({name: data for name, data in members.items() if data})


def test_a_sheet_is_a_table_with_typed_cells():
    rows = [["Report"], [], ["网址", "n", "day"], [A, 1.5, datetime.date(2024, 1, 5)], [None, 2]]
    first, second = read(workbook(One=rows))
    assert (first.line, first.text, first.part) == (4, A, "")
    assert first.detail.columns == {"n": 1.5, "day": "2024-01-05"}
    assert second.rejection == "the URL is empty"


def test_a_link_or_a_formula_gives_its_target_and_keeps_its_text():
    rows = [["Page"], [(f"{A}#/x", "Home")], [f'=HYPERLINK("{B}","News")'], [(C, C)]]
    assert urls(workbook(One=rows)) == [f"{A}#/x", B, C]
    assert read(workbook(One=rows))[0].detail.columns == {"Page text": "Home"}


def test_a_linked_title_beside_the_urls_stays_a_title():
    (found,) = read(workbook(One=[["Title", "URL"], [(A, "Home"), A]]))
    assert (found.text, found.detail.columns) == (A, {"Title": "Home"})


def test_a_url_on_show_counts_over_a_stale_link():
    content = workbook(One=[[(A, B)]])
    assert urls(content) == [B]
    assert "links to another" in understood(content).warnings[0]


def test_every_sheet_is_read_and_those_without_urls_are_named():
    content = workbook(Notes=[["a", "b"], ["c", 1]], One=[["URL"], [A]], Two=[[1, B]])
    assert [(found.part, found.line, found.text) for found in read(content)] == [
        ("One", 2, A),
        ("Two", 1, B),
    ]
    reading = understood(content)
    assert (reading.column, reading.columns) == ("URL", ["URL", "column 1", "column 2"])
    assert reading.warnings[0].startswith("Notes: passed over")


def test_a_question_shows_the_sheet_that_it_is_about():
    reading = Reading()
    with pytest.raises(AmbiguousInput, match=r"^Two: .*--column"):
        read(workbook(One=[[A]], Two=[["from", "to"], [A, B]]), reading)
    assert (reading.columns, reading.sample) == (["from", "to"], [[A, B]])


def test_damage_that_would_hide_the_links_is_refused():
    before, _, after = workbook(One=[[(A, "Home")], [B]]).rpartition(b"sheet1.xml.rels")
    with pytest.raises(InputError, match="damaged"):
        read(before + b"sheetX.xml.rels" + after)


def test_a_wrongly_stated_size_hides_no_rows():
    assert urls(edited(workbook(One=[[A], [B]]), SHEET, b"A1:A2", b"A1")) == [A, B]


@pytest.mark.parametrize(
    ("member", "old", "new", "cause"),
    [
        (SHEET, b'<row r="2"', b'<row r="1048577"', "maximum of 1,048,576"),
        (SHEET, b'<row r="2".*', b"", "damaged"),
        (SHEET, b"(?s).*", b"", "sheet is missing"),
        ("xl/sharedStrings.xml", b"<sst", b'<!DOCTYPE a [<!ENTITY b "c">]><sst', "entities"),
    ],
)
def test_a_damaged_or_hostile_workbook_says_why(member, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(edited(workbook(One=[[A], [B]], Two=[[C]]), member, old, new))


def test_escapes_are_undone_once():
    texts = [f"{A}/Due_x0020_Date", f"{A}/x005F_", f"{A}/SPACE"]
    content = workbook(One=[[text] for text in texts])
    content = edited(content, "xl/sharedStrings.xml", b"SPACE", b"a_x0020_b_xD83D__xDE00_")
    assert urls(content) == [*texts[:2], f"{A}/a b😀"]
