"""`dedup --key`, and `neardup` with `--text` and `--against`."""

import gzip
import json
import re
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pyarrow
import pytest
from pyarrow.parquet import read_table, write_table

from tests.support.commands import dedupsite
from tests.support.texts import article, edited

pytestmark = pytest.mark.slow

LINES = [
    '{"z":1.10, "sku":123,"big":123456789012345678901234567890,"meta":{"src":"\\u00e9"}}',
    '{"sku":"123","meta":{"src":"b"}}',
    '{"name":"no key"}',
    "{broken",
    "[1]",
    '{"sku":0.10000000000000000001}',
    '{"sku":0.1,"meta":{"src":"é"}}',
]
A, B, C = map(article, (1, 2, 3))


@pytest.fixture(autouse=True)
def folder(tmp_path):
    (tmp_path / "in.jsonl").write_text("\n".join(LINES))
    return tmp_path


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def saved(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_lines_come_out_as_written_and_the_report_says_why(folder):
    done = dedupsite("dedup", folder / "in.jsonl", "--key=sku", "--report", folder / "why")
    assert done.stdout.splitlines() == [LINES[n] for n in (0, 2, 5, 6)]
    assert "1 of the records lack the key" in done.stderr
    assert "7 records: 4 new, 1 duplicate, 2 rejected" in done.stderr
    report = rows((folder / "why").read_text())
    assert [row["reason"] for row in report[:5]] == [
        *(None, "same sku", "no key", "not valid JSON", "not a JSON object")
    ]
    assert report[1]["first"]["line"] == 1


@pytest.mark.parametrize("neighbour", ["", "{broken\n"])
def test_a_line_fares_the_same_beside_a_broken_one(neighbour):
    deep = "[" * 150 + "1" + "]" * 150
    values = ["0.1", "0.10000000000000000001", str(2**70), str(2**70 + 1), "1e" + "9" * 30, deep]
    text = "".join(f'{{"a":{value}}}\n' for value in values)
    assert dedupsite("dedup", "--key=a", stdin=text + text + neighbour).stdout == text


def test_nested_fields_and_urls_under_the_rules():
    lines = [json.dumps({"a": {"u": f"https://{www}example.com"}, "n": 1}) for www in ("", "www.")]
    for options, kept in (([], 2), (["--ignore=www"], 1)):
        done = dedupsite("dedup", "--key=a.u,n", *options, stdin="\n".join(lines))
        assert done.stdout.splitlines() == lines[:kept]


def test_an_array_gives_its_objects_as_lines():
    done = dedupsite("dedup", "--key=a", stdin='[\n {"a": 1.50,\n  "b": "x y"},\n {"a": 1.5}\n]')
    assert done.stdout == '{"a":1.50,"b":"x y"}\n'


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (
            "dedup --key=sku,src",
            "no record has the field 'src'. The fields are: z, sku, big, meta,",
        ),
        ("dedup --key=sku --collection=c", "--collection cannot be used with --key"),
        ("dedup --key=sku --no-static", "--no-static cannot be used with --key"),
        ("dedup --key=sku,", "--key needs the names"),
        ("dedup --key=sku --output-format=text", "cannot be written as text"),
        ("neardup --text=body", "no record has the field 'body'"),
        ("neardup --against=x --keep=2", "--keep takes no number"),
        ("neardup --against-text=x", "needs --against"),
    ],
)
def test_what_makes_no_sense_prints_nothing(folder, words, cause):
    done = dedupsite(*words.split(), folder / "in.jsonl")
    assert (bool(done.returncode), done.stdout) == (True, "")
    assert cause in done.stderr


def test_a_csv_keeps_its_separator_and_cells_through_gzip_gbk_and_a_title(folder):
    table = ["编号;名称;备注", '007;"台灯;白色"; =1+1', "007;书桌;重复的记录", '7;"两行\n文字";']
    text = "\r\n".join(["商品价格清单", "", *table])
    (path := folder / "in.gz").write_bytes(gzip.compress(text.encode("gbk")))
    dedupsite("dedup", path, "--key=编号", "-o", folder / "out.csv")
    expected = "\ufeff" + "".join(table[n] + "\r\n" for n in (0, 1, 3))
    assert (folder / "out.csv").read_bytes().decode() == expected


def test_the_files_of_an_archive_share_one_header(folder):
    with zipfile.ZipFile(folder / "in.zip", "w") as archive:
        archive.writestr("a.csv", "sku,name\n1,lamp\n1,x,spilled\n")
        archive.writestr("b.csv", 'price;sku\n5;1\n"6,5";2\n')
        archive.writestr("notes.txt", "Read me")
    done = dedupsite("dedup", folder / "in.zip", "--key=sku")
    assert done.stdout == 'sku,name,price\n1,lamp,\n2,,"6,5"\n'
    assert "notes.txt: passed over" in done.stderr
    assert "line 3: more cells than the header has" in done.stderr


def test_a_fence_and_a_separator_at_each_lines_end_are_no_data():
    table = "```csv\nsku,n,\n1,2,\n```\n"
    done = dedupsite("dedup", "--key=SKU", "--output-format=jsonl", stdin=table)
    assert rows(done.stdout) == [{"sku": "1", "n": "2"}]


def test_parquet_keeps_its_schema(folder):
    table = pyarrow.table(
        {
            "item": [{"id": 1}, {"id": 1}, {"id": 2}],
            "price": pyarrow.array([Decimal("1.50")] * 3, pyarrow.decimal128(9, 2)),
            "at": pyarrow.array([1, 2, 3], pyarrow.timestamp("ns", "UTC")),
            "small": pyarrow.array([1, 2, None], pyarrow.uint8()),
        }
    )
    write_table(table, folder / "in.parquet")
    dedupsite("dedup", folder / "in.parquet", "--key=item.id", "-o", folder / "out")
    assert read_table(folder / "out").equals(table.take([0, 2]))
    done = dedupsite("dedup", folder / "in.parquet", "--key=at", "--output-format=jsonl")
    at = "1970-01-01 00:00:00.000000001+00:00"
    assert rows(done.stdout)[0] == {"item": {"id": 1}, "price": 1.5, "at": at, "small": 1}

    write_table(pyarrow.table({"item": [{"id": 2}, {"id": 3}], "n": [8, 9]}), folder / "more")
    dedupsite(
        "dedup", folder / "in.parquet", folder / "more", "--key=item.id", "-o", folder / "out"
    )
    both = read_table(folder / "out")
    assert both["n"].to_pylist() == [None, None, 9]
    assert both["price"].type == table["price"].type


def test_a_workbook_keeps_numbers_dates_formats_and_links(folder):
    book = openpyxl.Workbook()
    first = (123, 0.25, datetime(2024, 1, 2, 3, 4), True, "007")
    for row in (["Stock"], ("sku", "share", "at", "new", "code"), first, ["123"], [5, 1, date.max]):
        book.active.append(row)
    book.active["B3"].number_format, book.active["E3"].hyperlink = "0%", "https://example.com/"
    book.save(folder / "in.xlsx")
    dedupsite("dedup", folder / "in.xlsx", "--key=sku", "-o", folder / "out.xlsx")
    sheet = openpyxl.load_workbook(folder / "out.xlsx").active
    assert list(sheet.values)[1:] == [first, (5, 1, datetime(9999, 12, 31), None, None)]
    assert (sheet["B2"].number_format, sheet["E2"].hyperlink.target) == (
        "0%",
        "https://example.com/",
    )


def test_converting_rounds_no_number_and_makes_no_formula():
    line = '{"a":"=1+1","n":0.10000000000000000001,"m":{"x":[1.5]}}'
    done = dedupsite("dedup", "--key=a", "--output-format=csv", stdin=line)
    assert done.stdout == '\ufeffa,n,m\n\'=1+1,0.10000000000000000001,"{""x"": [1.5]}"\n'


def test_a_filter_remembers_only_what_was_delivered_and_each_field_apart(folder):
    def run(*words):
        return dedupsite("dedup", path, f"--filter=bdb:///{folder}/seen", *words)

    path = saved(folder / "a.jsonl", [{"a": 1, "b": 1, "long": "x" * 40_000}, {"c": 1}])
    assert run("--key=a", "-o", folder / "out.xlsx").returncode == 1
    assert [len(rows(run(f"--key={key}").stdout)) for key in "aab"] == [2, 1, 2]


def test_texts_without_urls_are_not_answered_with_nothing():
    done = dedupsite("dedup", stdin='{"text":"one"}\n{"text":"two"}\n')
    assert done.returncode == 1
    assert "--key" in done.stderr
    assert "2 new" not in done.stderr


@pytest.mark.parametrize(("field", "options"), [("text", []), ("content", ["--text=content"])])
def test_neardup_keeps_records_whole(folder, field, options):
    records = [{"meta": {"src": n}, field: text} for n, text in enumerate([A, edited(A), B])]
    path = saved(folder / "a.jsonl", records)
    done = dedupsite("neardup", path, "--keep", *options)
    assert done.stdout.splitlines() == path.read_text().splitlines()[::2]
    (cluster,) = rows(dedupsite("neardup", path, *options).stdout)
    assert [member["id"] for member in cluster["members"]] == [f"{path}:1", f"{path}:2"]


def test_against_prints_pairs_or_drops_the_matches(folder):
    texts = [A, B[: len(B) // 3], C, C]
    train = saved(folder / "train", [{"id": n, "d": {"t": text}} for n, text in enumerate(texts)])
    test = saved(folder / "test", [{"id": "b", "q": B}, {"id": "a", "q": A[: len(A) // 3]}])
    words = "neardup", train, "--text=d.t", "--against", test
    assert "Name the field with --against-text" in dedupsite(*words).stderr
    pairs = rows(dedupsite(*words, "--against-text=q").stdout)
    assert [(pair["id"], pair["relation"], pair["against_id"]) for pair in pairs] == [
        *((0, "contains", "a"), (1, "contained", "b"))
    ]
    done = dedupsite(*words, "--against-text=q", "--keep", "--report", folder / "why")
    assert done.stdout.splitlines() == train.read_text().splitlines()[2:]
    assert rows((folder / "why").read_text())[0]["first"] == {"file": str(test), "line": 2}


def test_against_takes_documents_but_no_file_that_is_partly_unreadable(folder):
    train = saved(folder / "train", [{"text": A}, {"text": B}])
    (folder / "page.html").write_text(f"<html><body><p>{A}</p>")
    done = dedupsite("neardup", train, "--keep", "--against", folder / "page.html")
    assert rows(done.stdout) == [{"text": B}]
    (folder / "test").write_text('{"text":"one"}\n{"text":\n')
    done = dedupsite("neardup", train, "--keep", "--against", folder / "test")
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 2: not valid JSON" in done.stderr


def test_a_folder_of_records_is_read_as_one_file(folder):
    (parts := folder / "parts").mkdir()
    for name, keys in (("a.jsonl", "12"), ("b.jsonl", "23")):
        (parts / name).write_text("".join(f'{{"sku": {key}}}\n' for key in keys))
    assert rows(dedupsite("dedup", parts, "--key=sku").stdout) == [{"sku": n} for n in (1, 2, 3)]


@pytest.mark.parametrize("name", ["ID", "URL", "Sku"])
@pytest.mark.parametrize("spelled", [str, str.lower, str.upper])
def test_a_parquet_column_is_a_key_in_any_letter_case(folder, name, spelled):
    write_table(pyarrow.table({name: [1, 1, 2]}), folder / "in.parquet")
    done = dedupsite("dedup", folder / "in.parquet", "--key", spelled(name), "--output-format=csv")
    assert done.stdout.lstrip("\ufeff").split() == [name, "1", "2"]


def test_parquet_files_with_narrower_and_wider_columns_keep_their_types(folder):
    at = pyarrow.array([0], pyarrow.timestamp("ms"))
    for sku, own in ((1, pyarrow.int32()), (2**60 + 1, pyarrow.int64()), (0.5, pyarrow.float64())):
        write_table(pyarrow.table({"sku": pyarrow.array([sku], own), "at": at}), folder / str(own))
    dedupsite("dedup", folder / "int32", folder / "int64", "--key=sku", "-o", folder / "out")
    assert read_table(folder / "out").schema.types == [pyarrow.int64(), at.type]
    dedupsite("dedup", folder / "double", folder / "int64", "--key=sku", "-o", folder / "out")
    assert list(map(str, read_table(folder / "out")["sku"].to_pylist())) == ["0.5", str(2**60 + 1)]


def test_parquet_with_string_views_and_a_time_past_pythons_is_read(folder):
    keys = pyarrow.array(["a", "a", "b"], pyarrow.string_view())
    ends = pyarrow.array([0, 0, 2**63 - 1], pyarrow.timestamp("us"))
    write_table(pyarrow.table({"k": keys, "end": ends}), folder / "in.parquet")
    dedupsite("dedup", folder / "in.parquet", "--key=k", "-o", folder / "out")
    assert read_table(folder / "out")["k"].to_pylist() == ["a", "b"]
    done = dedupsite("dedup", folder / "in.parquet", "--key=k", "--output-format=jsonl")
    assert [row["k"] for row in rows(done.stdout)] == ["a", "b"]


def test_a_cells_link_is_its_url_and_survives_in_another_format(folder):
    book = openpyxl.Workbook()
    book.active.append(["sku", "url"])
    for row in (2, 3):
        book.active.append([7, "open"])
        book.active[f"A{row}"].hyperlink = f"https://example.com/shop{row}"
        book.active[f"B{row}"].hyperlink = f"https://example.com/{row}"
    book.save(folder / "in.xlsx")
    by_url, by_sku = (
        dedupsite("dedup", folder / "in.xlsx", f"--key={key}", "--output-format=csv").stdout
        for key in ("url", "sku")
    )
    assert by_url.splitlines() == [
        "\ufeffsku,url,sku link,url link",
        *(f"7,open,https://example.com/shop{n},https://example.com/{n}" for n in (2, 3)),
    ]
    assert by_sku.splitlines() == by_url.splitlines()[:2]


def test_a_record_with_the_keys_name_as_a_value_is_not_taken_for_the_header():
    done = dedupsite("dedup", "--key=name", stdin="Product,type\nmug,x\nname,z\ncup,w\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 3 may be the header" in done.stderr


@pytest.mark.parametrize("above", ["Stock, March\n", "From,us\nDate,today\n\n", "# a, b\n# c, d\n"])
def test_a_title_as_full_as_the_header_is_passed_over(above):
    done = dedupsite("dedup", "--key=name", stdin=f"{above}name,type\nmug,x\nmug,y\n")
    assert done.stdout == "name,type\nmug,x\n"


def test_a_short_row_that_starts_with_a_number_sign_is_a_record():
    done = dedupsite("dedup", "--key=name", stdin="name,price\nMug,3\n#1 Dad\n# a remark\nCup,4\n")
    assert done.stdout == "name,price\nMug,3\n#1 Dad\nCup,4\n"


def test_tabs_stay_unless_csv_is_asked_for(folder):
    (tabs := folder / "in.tsv").write_text("sku\tname\n7\tmug, red\n7\tcup\n")
    assert dedupsite("dedup", tabs, "--key=sku").stdout == "sku\tname\n7\tmug, red\n"
    dedupsite("dedup", tabs, "--key=sku", "-o", folder / "out.csv")
    assert (folder / "out.csv").read_text() == 'sku,name\n7,"mug, red"\n'


def workbook_with_formula(path, formula, saved=b"><f>%s</f><v/>"):
    """`saved` is the XML of the formula's cell, after its address."""
    book = openpyxl.Workbook()
    for row in (["sku", "total"], [7, "=1"]):
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, re.sub(rb'(?<=<c r="B2").*?(?=</c>)', saved % formula, data))
    return path


@pytest.mark.parametrize(
    ("formula", "saved", "total"),
    [
        (b"A2*2", b"><f>%s</f><v>14</v>", 14),
        (b'""', b' t="str"><f>%s</f><v></v>', None),
        (b'HYPERLINK("https://example.com/")', b"><f>%s</f><v/>", "https://example.com/"),
    ],
)
def test_a_formula_gives_its_saved_value_or_its_link(folder, formula, saved, total):
    path = workbook_with_formula(folder / "in.xlsx", formula, saved)
    done = dedupsite("dedup", path, "--key=sku", "--output-format=jsonl")
    assert [(row["sku"], row.get("total")) for row in rows(done.stdout)] == [(7, total)]


def test_a_formula_without_a_saved_value_is_refused(folder):
    path = workbook_with_formula(folder / "in.xlsx", b"A2*2")
    done = dedupsite("dedup", path, "--key=sku", "-o", folder / "out.xlsx")
    assert (done.returncode, (folder / "out.xlsx").exists()) == (1, False)
    assert "the formula in cell B2 has no saved value" in done.stderr
