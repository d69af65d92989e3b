"""Bookmarks, shortcuts, feeds, and lists as programs print them."""

import json

import pytest

from dedupsite.readers import InputError
from tests.readers.reading import A, B, C, read, responses, urls

TREE = {
    "title": "",
    "children": [
        {
            "title": "menu",
            "children": [
                {"uri": A, "iconUri": C + ".ico"},
                {"type": "separator"},
                {"title": "empty", "children": []},
                {"title": "deep", "children": [{"children": [{"uri": B}]}]},
            ],
        },
        {"title": "bare"},
        {"uri": C},
    ],
}
GROUPS = [{"name": "x", "links": [A, B]}, {"name": "y", "links": []}, {"name": "z", "links": [C]}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(TREE),
        json.dumps([{"url": A, "children": [{"url": B, "children": [{"url": C}]}]}]),
        json.dumps({"groups": GROUPS}),
        "\n".join(map(json.dumps, GROUPS)),
        json.dumps([{"title": "w", "tabs": [{"url": u, "title": "t"} for u in (A, B, C)]}]),
        json.dumps([{"url": A, "links": [C]}, {"url": B, "links": []}, {"url": C, "links": [A]}]),
        *(repr(kind([A, B, C])) for kind in (list, tuple)),
        f"{{'{A}', '{B}',\n '{C}'}}",
        f"urls = [\n    '{A}',  # first\n    u'{B}',\n    b'{C}',\n]",
        repr([{"url": url, "ok": True, "note": None, "title": "it's\n"} for url in (A, B, C)]),
        f"['{A}']\n['{B}', '{C}']",
        "".join(f"[internetshortcut]\nurl={url}\nIconFile={C}.ico\n" for url in (A, B, C)),
        "<plist><array>"
        + "".join(f"<dict><key>URL</key><string>{url}</string></dict>" for url in (A, B, C))
        + "</array></plist>",
        f"""<feed xmlns="http://www.w3.org/2005/Atom"><link href="{C}/feed"/>
        <entry><link rel="edit" href="{C}/e"/><link href="{A}"/></entry>
        <entry><source><link href="{C}/s"/></source><link rel="alternate" href="{B}"/></entry>
        <entry><link rel="enclosure" href="{A}.mp3"/><link href="{C}"/></entry></feed>""",
        f"<rss><channel><item><guid>{A}</guid></item><item><guid>{C}</guid>"
        f"<link>{B}</link></item><item><link> {C} </link></item></channel></rss>",
        f"<!doctype netscape-bookmark-file-1><dl><dt><a href={A}>a<dt>"
        f"<a\nhref='{B}'>b</a><dt><A ICON_URI=x HREF=\"{C}\">c</A></dl>",
    ],
    ids=range(17),
)
def test_each_saved_link_is_a_record(content):
    assert urls(content) == [A, B, C]


def test_a_group_gives_its_name_and_a_bookmark_its_title():
    assert read(json.dumps(GROUPS))[2].detail.columns == {"group name": "z"}
    (found,) = responses(f'<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DT><A HREF="{A}">R&amp;D</A>')
    assert found.title == "R&D"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"['{A}', '{B}", "never closed"),
        (f"['{A}', '{B}'", "cut short"),
        (f"['{A}', ..., '{B}']", "not valid"),
        (f"['{A}', open('x')]", "not valid"),
        (f'<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DT><A HREF="{A}', "cut short"),
        (f"<rss><channel><item><link>{A}</link></item>", "cut short"),
        ('<!DOCTYPE items [<!ENTITY a "b">]><items>&a;</items>', "entities"),
    ],
)
def test_a_broken_file_says_why(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
