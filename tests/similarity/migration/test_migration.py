import io
import json

import pytest

from benchmarks.inputs.migrations import moved_pages, write_crawls
from dedupsite.dedup.migration import NothingToMap, migration_map, site_pages
from dedupsite.dedup.run import parsed_batches
from dedupsite.readers import Reading, ReadOptions, read_batches
from filters.rules import Rules
from similarity.migration import matching, moves
from tests.support.commands import dedupsite
from tests.support.texts import article, edited

OLD, NEW = "https://old.example", "https://new.example"


def page(url, title, text=None, head="", **more):
    body = f"<main><h1>{title}</h1><p>{text or article(title)}</p></main>"
    return {"url": url, "status": 200, "html": f"<title>{title}</title>{head}{body}", **more}


def redirect(url, to, status=301):
    return {"url": url, "status": status, "redirect_url": to}


def pages_of(rows):
    text = rows if isinstance(rows, str) else "".join(json.dumps(row) + "\n" for row in rows)
    file = io.BytesIO(text.encode())
    batches = read_batches(file, ReadOptions(), Reading(), texts=False, responses=True)
    return site_pages(parsed_batches((("", b) for b in batches), Rules(), None), Rules(), None)


def mapped(old, new):
    found = migration_map(pages_of(old), pages_of(new))
    rows = {row["from"]: row for move in found for row in move.rows()}
    return rows, {each.source: each for move in found for each in move.redirects()}


def targets(old, new):
    return {source: row["to"] for source, row in mapped(old, new)[0].items()}


@pytest.mark.parametrize("chinese", [False, True])
def test_a_site_with_series_of_similar_pages_is_mapped(tmp_path, chinese):
    right = write_crawls(moved_pages(200, seed=7, chinese=chinese), tmp_path)
    found = targets(*((tmp_path / f"{name}.jsonl").read_text() for name in ("old", "new")))
    assert found.keys() == right.keys()
    assert {url for url, to in found.items() if to not in (None, right[url])} == set()
    assert sum(map(bool, found.values())) >= 0.98 * sum(map(bool, right.values()))


def test_a_deleted_page_is_not_sent_to_its_neighbour():
    text = article("mugs")
    old = [page(f"{OLD}/1", "Red mug", text), page(f"{OLD}/2", "Teapot", edited(text))]
    rows, lines = mapped(old, [page(f"{NEW}/a", "Red mug", text)])
    assert [*lines] == [f"{OLD}/1"]
    assert (rows[f"{OLD}/2"]["to"], rows[f"{OLD}/2"]["candidate"]) == (None, f"{NEW}/a")
    assert rows[f"{OLD}/2"]["confidence"] < 0.5 <= rows[f"{OLD}/1"]["confidence"]


@pytest.mark.parametrize("titles", [("Red mug", "Blue mug"), ("红色马克杯", "蓝色马克杯")])
def test_a_page_is_not_sent_to_its_successor_in_a_series(titles):
    old, new = (page(f"{OLD}/{n}", title, article("mugs")) for n, title in enumerate(titles))
    assert mapped([old], [new])[0][f"{OLD}/0"]["reason"] == matching.ONLY_SIMILAR


def test_products_with_one_description_are_told_apart_by_their_titles():
    names = [f"{colour} mug" for colour in ("Red", "Green", "Blue", "Black")]
    old = [page(f"{OLD}/{n}", name, article("mugs")) for n, name in enumerate(names)]
    new = [page(f"{NEW}/{9 - n}", name, article("mugs")) for n, name in enumerate(names)]
    assert targets(old, new) == {f"{OLD}/{n}": f"{NEW}/{9 - n}" for n in range(4)}


def test_an_equal_title_over_another_text_is_doubtful():
    old, new = (page(f"{site}/1", "Introduction", article(site)) for site in (OLD, NEW))
    assert mapped([old], [new])[0][f"{OLD}/1"]["reason"] == matching.OTHER_TEXT


def test_every_alias_goes_to_one_target_which_has_no_tracker():
    aliases = ["/a", "/a?utm_source=x", "/copy", "/a?"]
    old = [*(page(OLD + path, "Alder") for path in aliases), redirect(f"{OLD}/was", "/a")]
    _, lines = mapped(old, [page(f"{NEW}/alder?utm_medium=y", "Alder")])
    assert {source: line.target for source, line in lines.items()} == {
        OLD + path: f"{NEW}/alder" for path in [*aliases, "/was"]
    }


def test_an_address_that_still_works_is_not_redirected():
    old = [page(f"{OLD}/a", "Alder"), page(f"{OLD}/a?utm_source=x", "Alder")]
    rows, lines = mapped(old, [page(f"{OLD}/a", "Alder", article("quite new"))])
    assert not lines
    assert {(r["to"], r["reason"]) for r in rows.values()} == {(f"{OLD}/a", moves.SAME_ADDRESS)}


def test_an_address_that_another_page_has_taken_is_not_redirected():
    old = [page(f"{OLD}/1", "Alder"), page(f"{OLD}/2", "Birch")]
    rows, lines = mapped(old, [page(f"{OLD}/2", "Alder"), page(f"{OLD}/3", "Birch")])
    assert {source: line.target for source, line in lines.items()} == {f"{OLD}/1": f"{OLD}/2"}
    assert rows[f"{OLD}/2"].items() >= {"to": None, "candidate": f"{OLD}/3"}.items()


def test_a_move_to_https_holds_for_http_alone_and_none_leads_back():
    plain, secure = [page("http://a.example/x", "Alder")], [page("https://a.example/x", "Alder")]
    assert mapped(plain, secure)[1]["http://a.example/x"].strict
    assert mapped(secure, plain)[0]["https://a.example/x"]["reason"] == moves.UNSAFE_TARGET


def test_a_catch_all_redirect_to_the_home_page_is_overruled():
    names = ["Alder", "Birch", "Cedar"]
    old = [page(f"{OLD}/{n}", name) for n, name in enumerate(names)]
    new = [page(f"{OLD}/", "Home"), *(redirect(f"{OLD}/{n}", "/") for n in range(3))]
    new += [page(f"{OLD}/trees/{name}", name) for name in names[:2]]
    assert [*targets(old, new).values()] == [f"{OLD}/trees/Alder", f"{OLD}/trees/Birch", None]


def test_errors_are_neither_sources_nor_targets():
    old = [page(f"{OLD}/a", "Alder"), page(f"{OLD}/b", "Birch", status=404)]
    new = [page(f"{NEW}/a", "Alder", status=503), page(f"{NEW}/b", "Birch")]
    assert targets(old, new) == {f"{OLD}/a": None}


def test_a_view_is_no_target_beside_its_page():
    noindex = '<meta name="robots" content="noindex">'
    new = [
        page(f"{NEW}/a?rev=1", "Alder", head=noindex),
        page(f"{NEW}/a", "Alder", edited(article("Alder"))),
    ]
    assert targets([page(f"{OLD}/1", "Alder")], new) == {f"{OLD}/1": f"{NEW}/a"}


def test_a_file_is_known_by_its_body():
    def pdf(url, digit):
        return {"url": url, "status": 200, "content_type": "application/pdf", "md5": digit * 32}

    old = [pdf(f"{OLD}/1.pdf", "a"), pdf(f"{OLD}/2.pdf", "b")]
    new = [pdf(f"{NEW}/2.pdf", "a"), pdf(f"{NEW}/1.pdf", "b")]
    assert [*targets(old, new).values()] == [f"{NEW}/2.pdf", f"{NEW}/1.pdf"]


@pytest.mark.parametrize("status", ["", "Status Code"])
def test_tables_are_mapped_by_titles_and_slugs(status):
    def table(site, name, rows):
        lines = (f"{site}{path},{title}{name},200\n" for path, title in rows)
        return f"Address,Title 1,{status or 'Inlinks'}\n" + "".join(lines)

    old = [("/p.asp?id=1", "退货政策"), ("/OurTeam.html", "Staff"), ("/p.asp?id=3", "Jobs")]
    old += [("/p.asp?id=4", "Red mug"), ("/p.asp?id=5", "Press kit")]
    new = [("/7/", "退货政策"), ("/about/our-team/", "Who we are"), ("/3/", "Recipes")]
    new += [("/8/", "Blue mug"), ("/press-kit/", "For journalists")]
    found = targets(table(OLD, " - Acme Ltd", old), table(NEW, " | Acme", new))
    paths = [to and to.removeprefix(NEW) for to in found.values()]
    assert paths == ["/7/", "/about/our-team/", None, None, "/press-kit/"]


def test_texts_count_without_a_status():
    old, new = (
        [{"url": f"{s}/{n + len(s)}", "text": article(n)} for n in (1, 2)] for s in (OLD, NEW + "x")
    )
    assert [*targets(old, new).values()] == [row["url"] for row in new]


def test_a_crawl_with_no_page_is_refused():
    with pytest.raises(NothingToMap, match="the new crawl"):
        mapped([page(f"{OLD}/a", "Alder")], [page(f"{NEW}/a", "Alder", status=404)])


def test_the_command_gives_servers_only_the_confident_lines(tmp_path):
    crawls = {
        "old": [page(f"{OLD}/alder", "Alder"), page(f"{OLD}/birch", "Birch")],
        "new": [page(f"{NEW}/1", "Alder")],
    }
    for name, rows in crawls.items():
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    words = "redirects", tmp_path / "old", "--to", tmp_path / "new"
    assert [json.loads(line)["to"] for line in dedupsite(*words).stdout.splitlines()] == [
        f"{NEW}/1",
        None,
    ]
    done = dedupsite(*words, "--output-format", "apache")
    assert f"{NEW}/1" in done.stdout
    assert "birch" not in done.stdout
    assert "1 have moved" in done.stderr
    assert "to new.example" in done.stderr
    failed = dedupsite(*words[:3], tmp_path / "absent")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "absent" in failed.stderr
