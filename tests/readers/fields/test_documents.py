"""Documents in the columns of tables and the fields of JSON."""

import csv
import io
import json
from hashlib import blake2b

import pytest
import xlsxwriter

from dedupsite.dedup.keys import BY_TEXT, key_batch, text_digest
from dedupsite.readers import Document, InputError, read_batches
from dedupsite.readers.batch import MAX_DOCUMENT_BYTES
from filters.rules import Rules
from tests.readers.reading import A, B, C, Pipe, documents, read, understood, urls

TOO_LARGE = "the document is larger than 10 MB"


def as_jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows, delimiter=","):
    writer = csv.DictWriter(file := io.StringIO(), rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def as_xlsx(rows):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([rows[0], *(row.values() for row in rows)]):
            sheet.write_row(number, 0, list(cells))
    return file.getvalue()


STREAMED = {
    "jsonl": as_jsonl,
    "json": json.dumps,
    "wrapped": lambda rows: json.dumps({"count": 1, "documents": rows}, indent=1),
    "csv": as_csv,
}
WRITERS = {**STREAMED, "tsv": lambda rows: as_csv(rows, "\t"), "xlsx": as_xlsx}
every_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
streamed_formats = pytest.mark.parametrize("write", STREAMED.values(), ids=STREAMED)


@every_format
@pytest.mark.parametrize("name", ["text", "TEXT", "正文"])
def test_a_text_is_a_document_and_the_urls_in_it_raise_no_question(write, name):
    texts = [f'{C} is "gone", I hear;\nsee, {B}, too', f"{B} moved"]
    content = write([{"id": "1", name: texts[0], "url": A}, {"id": "2", name: texts[1], "url": B}])
    first, second = read(content)
    assert (first.text, first.detail.columns, second.text) == (A, {"id": "1"}, B)
    assert first.detail.document == Document(texts[0], name)
    assert understood(content).columns == ["id", name, "url"]


@every_format
def test_documents_need_no_url_column_whatever_their_ids_look_like(write):
    rows = [("# Title\nText", "a.html"), ("url", "example.com/2"), ("", "docs/3.txt")]
    content = write([{"text": text, "id": name} for text, name in rows])
    found = [(f.text, f.rejection, f.detail.document.text, f.detail.columns) for f in read(content)]
    assert found == [("", None, text, {"id": name}) for text, name in rows]
    assert understood(content).column == ""


@every_format
def test_a_text_may_be_the_only_column(write):
    texts = ["One, two; three", "# Four", "cat"]
    assert documents(write([{"text": text} for text in texts])) == texts


@every_format
def test_an_empty_url_is_no_fault_beside_a_text_but_a_bad_one_is(write):
    rows = [{"url": url, "text": "Same"} for url in (A, "", None, "javascript:;")]
    content = write(rows)
    (batch,) = read_batches(io.BytesIO(content.encode() if isinstance(content, str) else content))
    keyed = key_batch(batch, Rules())
    assert (batch.texts[:3], keyed.canonicals) == ([A, "", ""], [A, "", "", ""])
    assert keyed.fingerprints[1:] == [text_digest("Same"), text_digest("Same"), b""]
    assert (list(batch.rejections), keyed.notes) == ([3], {BY_TEXT: 2})


def test_the_digest_of_a_text_never_changes():
    assert text_digest("中") == blake2b("4:text3:中".encode(), digest_size=16).digest()


@every_format
def test_html_is_kept_and_gives_the_text_unless_there_is_one(write):
    page = "<p>One<p>Two &amp; three<script>four</script>"
    first, second = read(write([{"url": A, "html": page, "text": text} for text in ("Own", "")]))
    assert first.detail.document == Document("Own", "text", page, "html")
    assert second.detail.document == Document("One\nTwo & three", "", page, "html")
    assert (first.detail.columns, second.detail.columns) == ({}, {"text": ""})


@every_format
def test_a_column_of_urls_that_is_named_text_holds_no_documents(write):
    content = write([{"n": "1", "text": A}, {"n": "2", "text": B}])
    assert (urls(content), documents(content)) == ([A, B], [None, None])


@every_format
def test_an_id_that_is_the_only_url_is_also_kept(write):
    (found,) = read(write([{"id": A, "text": "One two"}]))
    assert (found.text, found.detail.columns) == (A, {"id": A})


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"response": {"html": "<p>One"}}, "One"),
        ({"_source": {"text": "One"}}, "One"),
        ({"page": {"text": "Inner"}, "text": "One"}, "One"),
        ({"text": ["One", "Two"]}, "One\nTwo"),
        ({"text": 404}, "404"),
        ({"text": "a\0b\ud800"}, r"a\x00b\ud800"),
        ({"text": None}, None),
        ({"body": "One"}, None),
        ({"link": {"text": "One"}}, None),
        ({"method": "POST", "data": {"text": "One"}}, None),
    ],
)
def test_which_fields_are_documents(fields, text):
    assert documents(as_jsonl([{"url": A, **fields}] * 2)) == [text, text]


def test_nested_fields_are_found_again_in_the_table_that_they_were_exported_to():
    content = f"url,meta.lang,response.html\n{A},en,<p>One\n,en,<p>Two"
    assert (urls(content), documents(content)) == ([A, ""], ["One", "Two"])


def test_a_cell_that_says_html_does_not_make_its_row_a_header():
    assert urls(f"{A},html,200\n{B},text,200") == [A, B]
    assert urls("example.com,html\nexample.org,pdf") == ["example.com", "example.org"]


def test_texts_beside_a_list_of_urls_are_passed_over_with_a_warning():
    content = json.dumps({"results": [A], "messages": [{"text": "Done"}]})
    assert urls(content) == [A]
    assert "passed over the list 'messages'" in understood(content).warnings[0]


def test_a_url_may_first_appear_late():
    content = as_jsonl([{"text": "One"}] * 6000 + [{"url": A, "text": "Two"}, {"n": 1}])
    assert urls(content)[-3:] == ["", A, "the record lacks the URL's field"]
    assert understood(content).column == "url"


def test_a_text_that_spills_out_of_its_cell_is_not_compared_by_its_start():
    assert urls("Export\n\nid,text\n1,One, two\n2,Three") == [
        "more cells than the header has; the text may lack its quotes",
        "",
    ]


@pytest.mark.sampled(every=3)
@streamed_formats
@pytest.mark.parametrize("unit", ['a "b",\nc d', "中文字a"], ids=["lines", "chinese"])
def test_a_document_may_have_10_mb_and_not_a_byte_more(write, unit):
    largest = unit * (MAX_DOCUMENT_BYTES // 10)
    texts = [largest, largest + "a", "Last"]
    found = read(write([{"url": A, "text": text} for text in texts]))
    assert [f[1:3] for f in found] == [(A, None)] * 3
    assert TOO_LARGE in found[1].detail.columns["note"]
    assert [f.detail.document == Document(largest, "text") for f in found] == [True, False, False]


@pytest.mark.sampled(every=3)
@streamed_formats
@pytest.mark.parametrize("unit", ["a" * 100, "a," * 49 + "\n"], ids=["line", "lines"])
def test_a_text_too_long_to_hold_costs_only_its_own_record(write, unit):
    first, last = read(write([{"id": "1", "text": unit * 360_000}, {"id": "2", "text": "Last"}]))
    assert (first.rejection, last.rejection, last.detail.document.text) == (TOO_LARGE, None, "Last")


@pytest.mark.sampled(every=3)
@streamed_formats
def test_a_page_too_long_to_hold_keeps_its_url_and_is_no_evidence(write):
    content = write([{"url": A, "status": 200, "html": "a" * size} for size in (34_000_000, 1)])
    (batch,) = read_batches(io.BytesIO(content.encode()), responses=True)
    assert (batch.texts, batch.rejections) == ([A, A], {})
    assert [detail.response.partial for detail in batch.details.values()] == [True, False]


def test_a_large_response_body_does_not_cost_its_url():
    rows = [{"url": A, "response": {"status": 200, "body": "a" * n}} for n in (1, 5 * 10**6, 10**7)]
    assert urls(as_jsonl(rows)) == [A] * 3


@pytest.mark.parametrize("indent", [None, 1])
def test_a_file_may_be_one_large_record(indent):
    assert documents(json.dumps({"id": 1, "text": "a" * 9_000_000}, indent=indent)) == [
        "a" * 9_000_000
    ]


def test_a_quote_that_swallows_a_large_file_is_named():
    with pytest.raises(InputError, match="opens on line 2 is never closed"):
        read('id,text\n1,"' + ("a" * 999 + "\n") * 36_000)


@streamed_formats
def test_a_pipe_gives_the_same_documents(write):
    content = write([{"id": n, "text": "中文\r\nOne, two"} for n in range(3)]).encode()
    assert documents(Pipe(content, 3)) == ["中文\r\nOne, two"] * 3


def test_without_texts_only_records_that_lack_a_url_have_documents():
    content = as_jsonl([{"url": A, "html": "<p>One"}, {"html": "<p>Two"}]).encode()
    (batch,) = read_batches(io.BytesIO(content), texts=False)
    assert (batch.details[0].document, batch.details[1].document.text) == (None, "Two")
