"""A collection gives the rows of `dedupsite documents`, through every door."""

import io
import json

import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.catalog.exports import export_pieces, table_of
from dedupsite.catalog.models import Export
from dedupsite.catalog.views import exports
from dedupsite.dedup.corpus.document_list import COLUMNS
from tests.support.api import Caller
from tests.support.commands import dedupsite
from tests.support.crawls import fetch, warc
from tests.support.pages import address, body
from tests.support.review import decided, queue, settle
from tests.support.schedules import ran, scheduled
from tests.support.texts import article, edited, lines_of
from tests.support.uploads import current, imported

pytestmark = [pytest.mark.usefixtures("transactional_db"), pytest.mark.slow]


def page(path, number, text=None):
    own = f"<h2>Part {number}</h2><p>{text or article(number)}</p>"
    return fetch(path, own, f"Page {number}")


def redirect(path, to):
    return Fetch(SITE + path, "", 301, {"Location": SITE + to})


def stored(day, *fetches, name="crawl.warc"):
    upload = imported(warc(fetches).replace(b"2026-01-05", b"2026-01-%02d" % day), name=name)
    settle()
    return upload


def exported(upload=None, **scope):
    rows = table_of(current(), upload, "documents", scope).objects()
    return {row["url"].removeprefix(SITE): row for row in rows}


def printed(*words):
    done = dedupsite(*words)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def shared(rows):
    return [{name: row[name] for name in COLUMNS} for row in rows]


PAGES = [page(f"/{letter}", number) for number, letter in enumerate("abcdef")]


@pytest.mark.parametrize("options", [[], ["--markdown"]])
def test_the_rows_are_those_of_the_files_with_the_own_columns(tmp_path, options):
    crawl = [page("/a?print=1", 0), *PAGES, Fetch(f"{SITE}/x", "<p>Not here.</p>", 404)]
    (path := tmp_path / "crawl.warc").write_bytes(warc(crawl))
    stored(5, *crawl)
    rows = printed("export", "c", "--what=documents", "--format=jsonl", *options)
    assert shared(rows) == printed("documents", str(path), *options)
    assert shared(rows) == printed("documents", "--collection=c", *options)
    assert [row["status"] for row in rows] == ["200"] * 6
    assert ("## Part 0" in rows[0]["text"]) == bool(options)


def test_a_page_keeps_its_id_through_edits_and_moves_and_is_there_once():
    first = stored(5, *PAGES)
    ids = {path: row["id"] for path, row in exported().items()}
    changes = [page("/a", 0, article(9)), page("/b2", 1), redirect("/b", "/b2")]
    changes += [Fetch(f"{SITE}/c", "", 404), redirect("/d", "/e"), PAGES[4]]
    second = stored(12, *changes)
    now = exported()
    assert {path: row["id"] for path, row in now.items()} == {
        **{path: ids[path] for path in ("/a", "/e", "/f")},
        "/b2": ids["/b"],
    }
    assert article(9) in now["/a"]["text"]
    assert ({*exported(first)}, {*exported(second)}) == ({"/e", "/f"}, {"/a", "/b2"})
    assert [*exported(q="b2")] == ["/b2"]
    stored(19, redirect("/b", "/b2"), redirect("/b2", "/b3"), page("/b3", 1, article(8)))
    assert exported()["/b3"]["id"] == ids["/b"]
    assert shared(exported().values()) == printed("documents", "--collection=c")


def test_a_dropped_text_is_left_out_although_its_url_stays():
    text = article(7)
    imported(lines_of([{"id": "own", "text": text}]), name="texts.jsonl")
    stored(5, *PAGES, fetch("/copy", f"<p>{edited(text)}</p>"))
    (cluster,) = queue(kind="text")
    decided(cluster, place=1)
    settle()
    rows = list(table_of(current(), None, "documents").objects())
    assert [row["url"] for row in rows] == [None, *(each.url for each in PAGES)]
    assert shared(rows) == printed("documents", "--collection=c")


def test_own_columns_win_and_keep_their_types():
    parquet = pytest.importorskip("pyarrow.parquet")
    records = [
        {"id": n, "url": f"{SITE}/a", "title": "Mine", "hash": 1.5, "text": article(n)}
        for n in range(2)
    ]
    imported(lines_of(records), name="texts.jsonl")
    settle()
    pieces = export_pieces(table_of(current(), None, "documents"), "parquet")
    table = parquet.read_table(io.BytesIO(b"".join(pieces)))
    assert table.select([*records[0]]).to_pylist() == records
    assert table.schema.field("aliases").type.value_type == "string"


def test_a_job_analyses_for_the_site_and_the_api(admin_client, admin_user, monkeypatch):
    stored(5, *PAGES)
    asked = {"what": "documents-markdown", "format": "jsonl"}
    at_once = body(admin_client.post(address("collection_exports", current().pk), asked))
    assert "## Part 0" in at_once
    monkeypatch.setattr(exports, "SMALL", 50)
    admin_client.post(address("collection_exports", current().pk), asked)
    Caller(admin_user).post("/collections/c/exports", asked)
    settle()
    assert [each.file.read().decode() for each in Export.objects.all()] == [at_once] * 2


def test_a_schedule_writes_markdown(settings, tmp_path):
    settings.FILES_ROOT = tmp_path
    stored(5, *PAGES)
    chore = {"folder": "out", "format": "csv", "what": "documents-markdown"}
    assert ran(scheduled({"export": chore}))[0] == "done"
    assert "## Part 5" in (tmp_path / "out/c-documents-markdown.csv").read_text()


def test_markdown_is_only_for_documents():
    assert "is for --what documents" in dedupsite("export", "c", "--what=kept", "--markdown").stderr


def test_an_upload_is_named_by_its_base_name_unless_several_have_it():
    for day, name in enumerate(["a/one.warc", "a/two.warc", "b/two.warc"]):
        stored(day + 1, PAGES[day], name=name)
    assert dedupsite("export", "c", "--upload=one.warc").stdout == f"{SITE}/a\n"
    error = dedupsite("export", "c", "--upload=two.warc").stderr
    assert [name in error for name in ("one.warc", "a/two.warc", "b/two.warc")] == [0, 1, 1]
