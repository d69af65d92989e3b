"""Files that are documents: in a zip file, in a folder, or alone."""

import gzip
import io
import os

import pytest

from dedupsite.readers import Detail, Document, InputError, ReadOptions, read_batches, read_folder
from tests.readers.reading import A, B, documents, read, understood, urls, zip_of

CHINESE = "今天上午，市政府召开新闻发布会，介绍了今年的工作情况。"


def ids(batches):
    return [detail.columns["id"] for batch in batches for detail in batch.details.values()]


def test_texts_and_pages_are_documents_and_lists_are_still_lists():
    content = zip_of(
        {"a/1.txt": CHINESE.encode("gbk"), "2.HTM": "<p>One<p>Two", "list.txt": A, "3.txt": ""}
    )
    assert [(f.part, f.line, f.text, f.detail) for f in read(content)] == [
        ("", 1, "", Detail({"id": "a/1.txt"}, document=Document(CHINESE))),
        ("", 2, "", Detail({"id": "2.HTM"}, document=Document("One\nTwo"))),
        ("list.txt", 1, A, None),
        ("", 4, "", Detail({"id": "3.txt"}, document=Document(""))),
    ]
    assert (understood(content).column, understood(content).columns) == ("url", ["id", "url"])
    assert "was guessed to be gb18030" in understood(content).warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\nThe harbour was dredged in the spring, and the ferries came back.",
        f"The notice is at {A} now.\nIt was at {B} before.",
        f"{A} is where the notice of the harbour works can be found.",
        "[1] A note\n[2] Another",
        "{{Infobox}}\nA town.",
        "<Untitled>\nA poem.",
        "# Only a heading",
        "Plain, text, html, and more\nare all read.",
        "www.example.com是一个网站。它很有名。",
    ],
)
def test_prose_is_not_taken_for_another_format(text):
    assert documents(zip_of({"a.txt": text})) == [text]


@pytest.mark.parametrize(
    "content",
    [
        f"# The seeds of the crawl that we ran on Monday\n{A}",
        f"{A} [200] [The title of this page]",
        f"title;url\nThe harbour is dredged;{A}",
        f"{A}\n".encode("utf-16"),
        f'{{"url": "{A}", "note": "It has a good many words in it"}}',
        f"id,url,text\n1,{A},The harbour was dredged in the spring\n",
        f"<urlset><url><loc>{A}</loc></url></urlset>",
        gzip.compress(A.encode()),
    ],
)
def test_records_are_read_as_such_under_any_name(content):
    assert urls(zip_of({"a.txt": content})) == [A]


def test_small_documents_share_batches_though_images_lie_between():
    files = {f"{n}.{end}": body for n in range(50) for end, body in (("txt", "Hi"), ("png", b"\1"))}
    (batch,) = read_batches(io.BytesIO(zip_of(files)))
    assert ids([batch]) == [f"{n}.txt" for n in range(50)]
    assert list(batch.lines) == list(range(1, 100, 2))


@pytest.mark.slow
def test_batches_of_documents_are_bounded_in_records_and_in_bytes():
    many = zip_of({f"{n}.txt": "Hi" for n in range(10_001)}, 0)
    large = zip_of({f"{n}.txt": "word " * 140_000 for n in range(7)})
    assert [len(batch) for batch in read_batches(io.BytesIO(many))] == [10_000, 1]
    assert [len(batch) for batch in read_batches(io.BytesIO(large))] == [3, 3, 1]


def test_a_file_over_10_mb_is_rejected_under_its_name():
    large, small = read(zip_of({"large.txt": "word " * 2_000_001, "small.txt": "Hi"}))
    assert (large.text, large.rejection) == ("large.txt", "the document is larger than 10 MB")
    assert small.detail.document.text == "Hi"


def test_ids_go_through_inner_archives():
    content = zip_of({"a.txt": "One", "b.zip": zip_of({"c/d.txt": "Two"})})
    assert ids(read_batches(io.BytesIO(content), name="all.zip")) == ["a.txt", "b.zip/c/d.txt"]


def test_the_format_makes_a_document_of_any_text_file():
    content = zip_of({"list.txt": A, "b.md": "# One", "c.gz": gzip.compress(b"Two"), "d": b"\1"})
    assert documents(content, format="documents") == [A, "# One", "Two"]
    assert documents("<!doctype html><p>One", format="documents") == ["One"]
    assert documents("да".encode("koi8_r"), format="documents", encoding="koi8-r") == ["да"]
    assert documents("", format="documents") == [""]
    with pytest.raises(InputError, match="binary"):
        read(bytes(range(256)), format="documents")


def test_a_folder_is_read_in_order_of_names_without_what_is_hidden_or_no_file(tmp_path):
    for name in ["z.txt", "a/b/c.html", "a/a.txt", ".git/x.txt", "b.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Hi")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.txt")
    assert ids(read_folder(str(tmp_path))) == ["a/a.txt", "a/b/c.html", "b.txt", "z.txt"]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="empty"):
        list(read_folder(str(tmp_path), ReadOptions()))
