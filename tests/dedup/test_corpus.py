import io
import json

import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.dedup.corpus.document_changes import DocumentChanges
from dedupsite.dedup.corpus.document_list import NEAR_COPY, NOT_TEXT, DocumentList
from dedupsite.dedup.run import parsed_batches
from dedupsite.dedup.scope import Scope
from dedupsite.readers import InputError, read_batches
from filters.rules import Rules
from similarity.analysis.results import Decisions
from similarity.analysis.sites import Options
from similarity.documents.language import language_of
from similarity.lsh.methods import Method
from tests.support.commands import dedupsite
from tests.support.small_sites import (
    NAMES,
    NOINDEX,
    REPLY_FORM,
    SIGN_IN,
    SmallSite,
    article,
    canonical,
    paragraphs,
)


def judge(found, content):
    batches = read_batches(io.BytesIO(content), texts=False, responses=True)
    found.read(parsed_batches((("crawl", batch) for batch in batches), Rules(), None))
    found.judge(Options(purpose="content"), Decisions(), Scope())


def documents(content, markdown=False, threshold=None):
    """Return the rows by path, and the reason of each path that has none."""
    with DocumentList(Rules(), None, True, markdown) as found:
        judge(found, content)
        if threshold:
            found.drop_near_copies(Method.of("combined", threshold))
        rows = {(each.row["url"] or "").removeprefix(SITE): each.row for each in found.documents()}
        dropped = (each for each in found.outcomes() if each.drop)
        return rows, {each.sighting.url.removeprefix(SITE): each.drop.reason for each in dropped}


def text_of(main, markdown=False):
    rows, _ = documents(SmallSite().add("/a/b", f"{main}<p>The end.", "B").warc, markdown)
    return rows["/a/b"]["text"].removesuffix("The end.").rstrip("\n")


def since(earlier, content):
    """Return the differences by path, and the new state."""
    with DocumentList(Rules(), None, False) as found, DocumentChanges(earlier, found) as changes:
        judge(found, content)
        differences = {row["url"].removeprefix(SITE): row for row in changes.differences()}
        return differences, list(changes.state())


def changes_between(old, new):
    differences, _ = since(documents(old.warc)[0].values(), new.warc)
    return {path: row["change"] for path, row in differences.items()}


def redirect(path, to):
    return Fetch(SITE + path, "", 301, {"Location": to})


@pytest.mark.parametrize("template", ["marked up", "plain"])
def test_each_content_page_is_one_row_and_every_other_url_has_a_reason(template):
    site = SmallSite(template).add("/trees/fir?via=1", article("fir"), "Fir")
    site.add_fetch(redirect("/old", "/trees/fir")).add("/login", SIGN_IN, "Sign in")
    site.add_fetch(Fetch(f"{SITE}/a.pdf", "%PDF", 200, {"Content-Type": "application/pdf"}))
    site.add_fetch(Fetch(f"{SITE}/lost", "No", 404)).add_fetch(Fetch(f"{SITE}/busy", "", 500))
    rows, reasons = documents(site.warc)
    assert [*rows] == [f"/trees/{name}" for name in NAMES]
    assert reasons.keys() == {"/trees/fir?via=1", "/old", "/login", "/a.pdf", "/lost", "/busy"}
    assert (reasons["/login"], reasons["/a.pdf"]) == ("form", NOT_TEXT)
    fir = rows["/trees/fir"]
    assert fir["aliases"] == [f"{SITE}/trees/fir?via=1", f"{SITE}/old"]
    assert (fir["title"], fir["fetched"]) == ("Fir", "2026-01-05T10:05:35Z")
    assert fir["text"].split("\n") == ["Fir", *paragraphs("fir")[3:-4].split("</p><p>")]


def test_forms_buttons_and_repeated_lines_inside_the_main_region_go():
    site = SmallSite(names=[])
    for n in range(10):
        top = f'<h1>Tree {n}<a href="#top">¶</a></h1><div class=by>From our almanac</div>'
        middle = f'<ul><li><a href="#a">Part {n}</a></ul><h2>Care</h2>{paragraphs(n, 1)}'
        end = f"<div class=x><a href=/like/{n}>Like</a></div><p><a href=/{n}.pdf>Leaflet</a>"
        site.add(f"/t/{n}", top + middle + end + f"<p>Tell your friends.{REPLY_FORM}", f"Tree {n}")
    text = documents(site.warc)[0]["/t/3"]["text"]
    assert text.split("\n") == ["Tree 3", "Care", paragraphs(3, 1)[3:-4], "Leaflet"]


def test_the_line_that_closes_one_type_of_page_goes_from_within_another_too():
    site, remark = SmallSite(names=[]), "<p>Nobody has voted on this yet.</p>"
    for n in range(10):
        site.add(f"/review/{n}", f"<h1>Review {n}</h1>{paragraphs(n, 2)}{remark}", f"Review {n}")
    for name in NAMES[:2]:
        site.add(f"/{name}", f"{article(name)}{remark * (name == 'alder')}<p>Bye {name}", name)
    assert not any("voted" in row["text"] for row in documents(site.warc)[0].values())


def test_what_products_share_stays_in_each():
    site = SmallSite(names=[])
    for colour in ("Red", "Blue", "Green", "Black"):
        table = f"<table><tr><th>Colour<td>{colour}<tr><th>Size<td>Large</table>"
        site.add(f"/{colour}", f"<h1>{colour} mug</h1>{paragraphs(1, 1)}<p>$9.00{table}", colour)
    lines = documents(site.warc)[0]["/Red"]["text"].split("\n")
    assert lines == ["Red mug", paragraphs(1, 1)[3:-4], "$9.00", "Colour\tRed", "Size\tLarge"]


def test_lines_that_repeat_within_a_page_survive_the_masking_of_twins():
    site, lines = SmallSite(names=[]), "<p>Once more.</p>" * 11
    for n, suffix in enumerate(["", "?utm_source=x"] * 3):
        site.add(
            f"/{n // 2}{suffix}", f"{article(NAMES[n // 2])}{lines}<p>Seen {n * 37} times", "T"
        )
    assert documents(site.warc)[0]["/0"]["text"].count("Once more.") == 11


def test_the_text_has_the_pages_own_address_and_its_codes_layout():
    link, code = f"{SITE}/a/b", "if x:\n    y  = 1\n\n    z < 2"
    main = f"<p>See <a href={link}>{link}</a> now.</p><pre>{code.replace('<', '&lt;')}</pre>"
    assert text_of(main) == f"See {link} now.\n{code}"


@pytest.mark.parametrize(
    ("main", "markdown"),
    [
        ("<h1>One</h1><h3>C #</h3>", "# One\n\n### C \\#"),
        ("<ol><li>a<ul><li>b<li>c</ul><li><p>d<p>e</ol>", "1. a\n   - b\n   - c\n2. d\n\n   e"),
        ("<blockquote>Said</blockquote><pre>a\n ```</pre>", "> Said\n\n````\na\n ```\n````"),
        ("<ul><li>Run<pre>a\nb</pre></ul>", "- Run\n\n  ```\n  a\n  b\n  ```"),
        (
            "<table><tr><th><th class=x>A|B<th>C<tr><td class=y>1<td><td>3</table>",
            "|  | A\\|B | C |\n| --- | --- | --- |\n| 1 |  | 3 |",
        ),
        ("<table><tr><td><h2>Laid out</h2><p>Text<td>Side</table>", "## Laid out\n\nText\n\nSide"),
        (
            '<p>Go <a href="c(1)">there</a>, <img src=/i.png> or <a href="javascript:x">not</a>.',
            f"Go [there]({SITE}/a/c%281%29), ![]({SITE}/i.png) or not.",
        ),
        (
            "<p>1. *a* [b](c) &lt;script> snake_case _x_<p># no<p>- no",
            "1\\. \\*a\\* \\[b\\](c) \\<script> snake_case \\_x\\_\n\n\\# no\n\n\\- no",
        ),
    ],
)
def test_markdown_keeps_the_structure_and_text_stays_text(main, markdown):
    assert text_of(main, markdown=True) == markdown


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("The ferry leaves at noon, and it is usually full when the weather is fine.", "de", "en"),
        ("Die Fähre legt mittags ab, und bei schönem Wetter ist sie meistens voll.", "en", "de"),
        ("运行 apt-get install nginx 之后，服务器会自动启动，并且监听默认的端口。", "en", "zh"),
        ("Red mug\n$9.00", "en", "en"),
        ("Red mug", "", None),
    ],
)
def test_the_language_is_the_texts_unless_that_is_short(text, declared, language):
    assert language_of(text, declared) == language


def test_near_duplicates_become_aliases_only_when_asked_and_products_never():
    site = SmallSite().add("/again", article("fir") + "<p>Also.", "Again")
    for name in ("Red", "Blue"):
        site.add(f"/{name}", f"<h1>{name} mug</h1>{paragraphs(7)}<p>$9.00", name)
    assert len(documents(site.warc)[0]) == 9
    rows, reasons = documents(site.warc, threshold=0.8)
    assert (reasons, rows["/trees/fir"]["aliases"]) == ({"/again": NEAR_COPY}, [f"{SITE}/again"])


def test_records_with_a_text_and_no_status_are_documents_as_they_stand():
    records = [{"url": f"{SITE}/a", "text": "Old"}, {"url": f"{SITE}/a", "text": " New\n\nlines"}]
    records += [{"url": f"{SITE}/b", "text": ""}, {"id": 7, "title": "Seven", "text": "No URL"}]
    rows, _ = documents("".join(json.dumps(record) + "\n" for record in records).encode())
    assert {path: row["text"] for path, row in rows.items()} == {
        "/a": " New\n\nlines",
        "": "No URL",
    }
    assert (rows[""]["id"], rows[""]["title"]) == ("7", "Seven")


def test_a_site_in_parts_gives_the_same_documents(monkeypatch):
    site = SmallSite(names=[f"tree{chr(97 + n)}" for n in range(24)])
    for name in ("treea", "treeb", "treec"):
        site.add(f"/trees/{name}?utm_source=x", article(name), name.title())
        site.add_fetch(redirect(f"/was/{name}", f"/via/{name}"))
        site.add_fetch(redirect(f"/via/{name}", f"/trees/{name}"))
    whole = documents(site.warc)
    monkeypatch.setattr(DocumentList, "max_fetched_at_once", 12)
    assert documents(site.warc) == whole


def test_since_names_each_change_and_ids_stay():
    old, new = SmallSite(), SmallSite(names=[])
    new.add("/trees/alder", article("alder") + "<p>More.", "Alder")
    new.add_fetch(redirect("/trees/birch", "/birch")).add("/birch", article("silver"), "Silver")
    new.add("/cedar", article("cedar"), "Cedar").add("/trees/yew", article("yew"), "Yew")
    new.add_fetch(Fetch(f"{SITE}/trees/damson", "No", 404))
    new.add_fetch(Fetch(f"{SITE}/trees/elder", "Later", 503))
    earlier, _ = documents(old.warc)
    differences, state = since(earlier.values(), new.warc)
    ids = {row["id"]: path.removeprefix("/trees/") for path, row in earlier.items()}
    assert {path: (row["change"], ids.get(row["id"])) for path, row in differences.items()} == {
        "/trees/alder": ("changed", "alder"),
        "/birch": ("moved", "birch"),
        "/cedar": ("moved", "cedar"),
        "/trees/yew": ("added", None),
        "/trees/damson": ("gone", "damson"),
        "/trees/elder": ("unseen", "elder"),
        "/trees/fir": ("unseen", "fir"),
    }
    assert differences["/birch"]["old_url"] == f"{SITE}/trees/birch"
    assert {ids.get(row["id"]) for row in state} == {*NAMES, None} - {"damson"}
    assert {row["change"] for row in since(state, new.warc)[0].values()} == {"unseen"}


def test_a_page_added_where_another_was_gets_an_id_of_its_own():
    earlier, _ = documents(SmallSite(names=["fir"]).warc)
    moved = SmallSite(names=[]).add("/fir", article("fir"), "Fir")
    _, state = since(earlier.values(), moved.warc)
    _, state = since(state, moved.add("/trees/fir", article("yew"), "Yew").warc)
    assert len({row["id"] for row in state}) == 2


def test_an_unfetched_product_is_not_taken_for_a_new_sibling():
    old, new = (
        SmallSite().add(f"/{name}", f"<h1>{name} mug</h1>{paragraphs(7)}", name)
        for name in ("Red", "Blue")
    )
    assert changes_between(old, new) == {"/Blue": "added", "/Red": "unseen"}


def test_ages_and_shared_counters_are_no_change_of_a_document():
    def forum(weeks, edit=""):
        site = SmallSite(names=[])
        for n in range(8):
            meta = f"<p>{n + 2 + 7 * weeks} days ago<p>Posts: {30 + n % 2 * 10 + weeks}"
            site.add(f"/t/{n}", f"<h1>T{n}</h1>{meta}{paragraphs(n)}{edit * (n == 0)}", f"T{n}")
        site.records = [r.replace(b"01-05T", b"01-%02dT" % (5 + 7 * weeks)) for r in site.records]
        return site

    assert changes_between(forum(0), forum(2, "<p>Solved.")) == {"/t/0": "changed"}


def test_an_article_that_is_noindex_while_it_is_fresh_is_a_document():
    new = SmallSite().add("/trees/yew", article("yew"), "Yew", NOINDEX + canonical("/trees/yew"))
    new.add("/trees/draft", article("draft"), "Draft", NOINDEX)
    assert changes_between(SmallSite(), new) == {"/trees/yew": "added"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"url": "u"}, "row 1 is no document"),
        ({"id": 1, "url": "u", "text": "t", "hash": "h", "change": "added"}, "only changes"),
        ({"id": 1, "url": "u", "text": 5, "hash": "h"}, "wrong type"),
        ({"id": 1, "url": "u", "text": "t", "hash": "h", "aliases": 5}, "wrong type"),
    ],
)
def test_earlier_rows_of_another_kind_are_refused(row, cause):
    with pytest.raises(InputError, match=cause):
        since([row], SmallSite().warc)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
def test_the_command_reads_back_its_state(tmp_path, extension):
    old, new, state = (tmp_path / name for name in ("old.warc", "new.warc", f"s.{extension}"))
    table = "<table><tr><td>a<td>b<tr><td><a href=/c>c</a><td>d</table>"
    site = SmallSite(names=NAMES[:1]).add("/sum", f"<h1>=1+1</h1>{paragraphs(1)}{table}", "=1+1")
    old.write_bytes(site.warc)
    new.write_bytes(site.add("/yew", article("yew"), "Yew").warc)
    assert "Documents: 2." in dedupsite("documents", old, "--markdown", "-o", state).stderr
    words = "documents", new, "--markdown", "--since", state, "--state", state
    first, second = (dedupsite(*words) for _ in "ab")
    assert [json.loads(line)["url"] for line in first.stdout.splitlines()] == [f"{SITE}/yew"]
    assert (second.returncode, second.stdout) == (0, "")


def texts_with(part_of):
    site = SmallSite(names=[])
    for name in NAMES:
        site.add(
            f"/trees/{name}", article(name) + part_of(name) + paragraphs(name * 2), name.title()
        )
    return {path: row["text"] for path, row in documents(site.warc)[0].items()}


@pytest.mark.parametrize(
    "part_of",
    [
        lambda name: f"<dialog><p>Delete {name.title()}?</p><p>Yes</p><p>No</p></dialog>",
        lambda name: '<div class="ui dropdown"><div>Sort by</div><div>Newest</div></div>',
        lambda name: f"<div style='display: none'>{paragraphs(name).replace('<p>', '* ')}</div>",
    ],
    ids=["dialog", "drop-down", "source"],
)
def test_what_is_not_shown_and_adds_nothing_is_left_out(part_of):
    assert texts_with(part_of) == texts_with(lambda name: "")


@pytest.mark.parametrize(
    "hidden",
    [
        "<div hidden><h3>Wood</h3><h4>Use</h4><p>{}</p></div>",
        '<div class="modal"><p>It is also known as {} in the north, where it grows.</p></div>',
        '<div class="d-none d-md-block"><p>Planted by</p><p>Kept by</p><a href="/u">{}</a></div>',
    ],
)
def test_a_tab_or_dialog_with_the_pages_own_words_stays(hidden):
    assert "rif" in texts_with(lambda name: hidden.format(name[::-1]))["/trees/fir"]


def test_a_row_beside_the_main_region_keeps_the_cell_that_every_page_has():
    def facts(number, time, path):
        return f"<table><tr><th>Height</th><td>{path[7:]} metres, or €{number}</td></tr></table>"

    rows, _ = documents(SmallSite("plain", above=facts).warc)
    assert "Height\tfir metres, or €5" in rows["/trees/fir"]["text"]


CODE = ["if wet:", "    wait()", "    cut()"]


def listing(lines):
    cells = "".join(f"<tr><td></td><td><code><b>{line}</b>\n</code></td></tr>" for line in lines)
    return f"<table>{cells}</table>"


def test_code_in_a_table_keeps_its_indentation():
    assert text_of(listing(CODE)) == "\n".join(CODE)
    assert text_of(listing(CODE), markdown=True) == "\n".join(["```", *CODE, "```"])


def test_texts_that_differ_only_in_indentation_are_two_documents():
    site, versions = SmallSite(), [CODE, [*CODE[:2], "cut()"]]
    for number, lines in enumerate(versions):
        text = Fetch(
            f"{SITE}/raw?v={number}", "\n".join(lines), 200, {"Content-Type": "text/plain"}
        )
        site.add_fetch(text).add(f"/src?v={number}", paragraphs(1) + listing(lines), "Source")
    rows, reasons = documents(site.warc)
    assert not reasons
    assert [rows[f"/raw?v={n}"]["text"].split("\n") for n in (0, 1)] == versions
