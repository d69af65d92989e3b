import io
import zipfile

import pytest
from lxml import etree

from dedupsite.readers import Reading, ReadOptions, read_batches
from dedupsite.writers import ExportFailed, Page, Rows, pieces_of, sitemap
from dedupsite.writers.beside import FilesBeside
from filters.responses import Response

SPACE = "{http://www.sitemaps.org/schemas/sitemap/0.9}"
HOME = "https://a.example/"


def page(url, kind="content", is_request=False, **response):
    return Page(url, Response(**{"status": 200} | response), kind, is_request)


def written(*pages):
    table = Rows("clean", {}, (), pages=pages)
    return b"".join(pieces_of(table, "sitemap")), table.destination


def locations(content, root="urlset"):
    tree = etree.fromstring(content)
    assert tree.tag == SPACE + root
    assert all([each.tag for each in entry] == [f"{SPACE}loc"] for entry in tree)
    return [entry[0].text for entry in tree]


def unzipped(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert len(archive.namelist()) == len(set(archive.namelist()))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(
    ("unfit", "reason"),
    [
        (page(HOME + "a", status=301, redirect="/"), "a redirect"),
        (page(HOME + "a", redirect="/"), "a redirect"),
        (page(HOME + "a", status=206), "a status other than 200"),
        (page(HOME + "a", status=0), "a status other than 200"),
        (page(HOME + "a", "wall"), "a wall"),
        (page(HOME + "a", "missing"), "a missing page"),
        (page(HOME + "a", "resource", type="text/css"), "a resource"),
        (page(HOME + "a.css?v=2"), "a resource"),
        (page(HOME + "a", noindex=True), "marked noindex"),
        (page(HOME + "a?page=2", canonical="a"), "a canonical link"),
        (page(HOME + "a", canonical="http://a.example/a"), "a canonical link"),
        (page(HOME + "a", is_request=True), "not a GET"),
        (page("ftp://a.example/a"), "not a GET"),
        (page("https://me:secret@a.example/a"), "a user name"),
        (page(HOME + "#/route"), "another URL with a fragment"),
        (page(HOME.ljust(2048, "a")), "2,048"),
        (page(HOME + "新" * 300), "2,048"),
        (Page(HOME + "a", None, "", False), "not fetched"),
    ],
)
def test_what_is_not_indexable_is_left_out_and_counted(unfit, reason):
    content, destination = written(unfit, page(HOME))
    assert locations(content) == [HOME]
    assert destination.summary[0] == "URLs in the sitemap: 1 of 2"
    assert destination.summary[1].startswith(f"1 left out: {reason}")


@pytest.mark.parametrize(
    ("url", "location"),
    [
        ("https://Bücher.example:443/新 a#top", "https://xn--bcher-kva.example/%E6%96%B0%20a"),
        (HOME + "it's?b=<2>&a=1", HOME + "it's?b=%3C2%3E&a=1"),
        (HOME + "100%/a|b?x[]={1}&y=%2F", HOME + "100%25/a%7Cb?x%5B%5D=%7B1%7D&y=%2F"),
        ("http://[::1]:8000", "http://[::1]:8000/"),
        (HOME.ljust(2047, "a"), HOME.ljust(2047, "a")),
    ],
)
def test_a_url_is_escaped_and_our_reader_gets_it_back(url, location):
    content, _ = written(page(url, canonical=url))
    assert locations(content) == [location]
    assert b"'" not in content
    batches = read_batches(io.BytesIO(content), ReadOptions(), Reading(), name="sitemap.xml")
    assert [text for batch in batches for text in batch.texts] == [location]


def test_a_list_with_no_statuses_is_taken_at_its_word_with_a_warning():
    paths = ("", "guide.pdf", "logo.png", "feed/")
    content, destination = written(*(Page(HOME + path, None, "", False) for path in paths))
    assert locations(content) == [HOME, HOME + "guide.pdf"]
    assert "has no HTTP statuses" in destination.summary[-1]


def test_no_sitemap_is_empty():
    with pytest.raises(ExportFailed, match="no page is fit for a sitemap: 1 left out: marked"):
        written(page(HOME, noindex=True))
    with pytest.raises(ExportFailed, match="the list is empty"):
        written()


@pytest.mark.parametrize(("limit", "value"), [("MAX_URLS", 2), ("MAX_BYTES", 200)])
def test_past_a_limit_there_is_an_index(monkeypatch, limit, value):
    monkeypatch.setattr(sitemap, limit, value)
    urls = [f"{HOME}{n}" for n in range(5)]
    assert locations(written(*map(page, urls[:2]))[0]) == urls[:2]
    files = unzipped(written(*map(page, urls))[0])
    parts = [f"sitemap-{n}.xml" for n in (1, 2, 3)]
    assert locations(files.pop("sitemap.xml"), "sitemapindex") == [HOME + name for name in parts]
    assert [locations(files[name]) for name in parts] == [urls[:2], urls[2:4], urls[4:]]
    assert max(map(len, files.values())) <= sitemap.MAX_BYTES


def test_a_file_has_one_scheme_host_and_port():
    others = ["http://a.example/", "https://a.example:8443/", "https://b.example/"]
    content, destination = written(*map(page, [*others, HOME, HOME + "a"]))
    assert destination.is_zipped
    assert {name: locations(file) for name, file in unzipped(content).items()} == {
        "sitemap.xml": [HOME, HOME + "a"],
        "sitemap-a.example_http.xml": others[:1],
        "sitemap-a.example_8443_https.xml": others[1:2],
        "sitemap-b.example_https.xml": others[2:],
    }


def test_files_beside_go_back_if_the_main_one_cannot_take_its_place(tmp_path):
    (tmp_path / "s-1.xml").write_text("earlier")
    beside = FilesBeside(tmp_path / "s.xml")
    for name in ("s-1.xml", "s-2.xml"):
        beside.write(name, [b"later"])
    with pytest.raises(FileNotFoundError), beside.in_place():
        (tmp_path / "lost draft").replace(tmp_path / "s.xml")
    beside.discard()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"s-1.xml": "earlier"}
