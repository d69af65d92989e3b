import pytest

from dedupsite.readers import InputError
from tests.readers.reading import A, B, read, urls

SITEMAP = f"""
<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
<url><lastmod>2024-01-05</lastmod><loc> {A}?x=1&amp;y=é </loc>
<image:image><image:loc>{A}.png</image:loc></image:image></url>
<url><priority>1</priority></url>
<url><loc>{B}</loc></url>
</urlset>"""


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "cp1252"])
def test_each_entry_gives_its_page_and_not_its_images(codec):
    assert urls(SITEMAP.encode(codec)) == [f"{A}?x=1&y=é", "the URL is empty", B]
    assert read(SITEMAP.encode(codec))[0].detail.columns == {"lastmod": "2024-01-05"}


def test_a_declared_encoding_is_used():
    content = SITEMAP.replace("UTF-8", "windows-1251").replace("é", "да").encode("cp1251")
    assert urls(content)[0] == f"{A}?x=1&y=да"


def test_a_bad_byte_costs_only_its_entry():
    assert urls(SITEMAP.encode().replace(b"/b<", b"/\xff<"))[2] == "not valid UTF-8"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"<sitemapindex><sitemap><loc>{A}</loc></sitemap></sitemapindex>", "sitemap index"),
        ('<!DOCTYPE urlset [<!ENTITY a "b">]><urlset>&a;</urlset>', "entities"),
        ("<!doctype html><html><p>Not found<br></html>", "HTML"),
        ("<rss><channel/></rss>", "not a sitemap"),
        ("<urlset/>", "empty"),
        ("<urlset>" + "<a>" * 100, "64 levels"),
        (SITEMAP[:-4], "cut short"),
        (SITEMAP.removesuffix("</urlset>"), "cut short"),
        (SITEMAP.replace("&amp;", "&"), "line 4.*&amp;"),
    ],
    ids=range(9),
)
def test_other_or_broken_xml_says_why(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
