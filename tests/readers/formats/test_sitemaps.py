import pytest

from dedupsite.readers import InputError, Reading, ReadOptions
from dedupsite.readers.formats.sitemap import read_sitemap
from dedupsite.readers.limits import Allowance
from dedupsite.readers.parts import Part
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
        ("<opml><body/></opml>", "not a sitemap.*--format text"),
        ("<urlset/>", "empty"),
        ("<urlset>" + "<a>" * 100, "64 levels"),
        (SITEMAP[:-4], "cut short"),
        (SITEMAP.removesuffix("</urlset>"), "cut short"),
        (SITEMAP.replace("&amp;", "<"), "line 4"),
    ],
    ids=range(9),
)
def test_other_or_broken_xml_says_why(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "notice", ["", "PHP Warning: a < b in x.php\n", "<br />\n<b>Deprecated</b>: x<br />"]
)
def test_a_notice_and_bare_ampersands_lose_nothing(notice):
    locs = (f"{A}?a&copy=1&amp;b&#38;c", f"<![CDATA[{A}?a&b&amp;c]]>", f"{A}?a&nbsp;")
    content = f"{notice}<urlset>{''.join(f'<url><loc>{loc}</loc></url>' for loc in locs)}</urlset>"
    wanted = [f"{A}?a&copy=1&b&c", f"{A}?a&b&amp;c", f"{A}?a&nbsp;"]
    assert urls(content) == wanted
    part = Part(ReadOptions(), Reading(), Allowance())
    for cut in range(len(notice) + 9, len(content)):
        found = read_sitemap(iter([content[:cut], content[cut:]]), part)
        assert [record.text for record in found] == wanted
