"""`clean`, `neardup`, `suggest` and `traps` all go by a page's main content."""

import json

from benchmarks.inputs.warcs import SITE, Fetch
from tests.support.commands import dedupsite
from tests.support.small_sites import (
    NAMES,
    NOINDEX,
    REPLY_FORM,
    SmallSite,
    article,
    canonical,
    paragraphs,
)


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def saved(site, tmp_path):
    (path := tmp_path / "crawl.warc").write_bytes(site.warc)
    return path


def test_clean_reports_kinds_and_counts_the_probable_copies(tmp_path):
    site = SmallSite().add("/draft", article("draft"), "Draft", NOINDEX)
    for name in NAMES[:2]:
        site.add(f"/trees/{name}?x=1", f"{article(name)}<p>Hello.</p>", name.title())
    report = tmp_path / "report.jsonl"
    done = dedupsite("clean", saved(site, tmp_path), "--for", "content", "--report", report)
    row = lines_of(report.read_text())[len(NAMES)]
    assert (row["status"], row["reason"], row["kind"]) == ("excluded", "view", "view")
    assert "2 of those kept are probably copies" in done.stderr
    assert "2 like gazette.example.org/trees/*?x=" in done.stderr
    assert "one for each" not in done.stderr


def test_neardup_keeps_the_real_page_and_each_product_and_skips_what_has_no_text(tmp_path):
    site = SmallSite(names=[]).add("/oak?rev=1", article("oak") + "<p>Old</p>", "Oak", NOINDEX)
    site.add("/oak", article("oak"), "Oak")
    site.add_fetch(Fetch(f"{SITE}/old", "", 301, {"Location": "/oak"}))
    for path in ("/saw", "/axe?c=red", "/axe?c=blue"):
        site.add(path, f"<h1>{path[1:4]}</h1>{paragraphs('tool')}<p>$9, {path}</p>", path[1:4])
    done = dedupsite("neardup", saved(site, tmp_path), "--keep")
    kept = [row["url"].removeprefix(SITE) for row in lines_of(done.stdout)]
    assert kept == ["/oak", "/saw", "/axe?c=red"]
    assert "2 dropped, 1 without text, 3 kept" in done.stderr


def test_suggest_finds_a_parameter_that_only_changes_a_forms_heading(tmp_path):
    site = SmallSite(names=[])
    for number, name in enumerate(NAMES):
        for ending, heading in (("", "Comment"), (f"?answer={number}", f"Answer {name}")):
            main = f"{article(name)}<h3>{heading}</h3>{REPLY_FORM}"
            site.add(f"/{name}{ending}", main, name, canonical(f"/{name}"))
    (rule,) = lines_of(dedupsite("suggest", saved(site, tmp_path)).stdout)
    assert (rule["parameter"], rule["path"], rule["verified"]) == ("answer", None, True)


def test_suggest_takes_one_boards_long_topic_as_evidence_against_all_boards(tmp_path):
    site = SmallSite(names=[])
    for number, name in enumerate(NAMES):
        for ending in ("", f"?post={number}"):
            site.add(f"/short/topic/{name}/{ending}", article(name), name)
    assert lines_of(dedupsite("suggest", saved(site, tmp_path)).stdout)
    site.add("/long/topic/oak/", article("oak"), "Oak")
    site.add("/long/topic/oak/?post=99", f"<h1>Oak</h1>{paragraphs('later')}", "Oak")
    assert not dedupsite("suggest", saved(site, tmp_path)).stdout


def test_date_archives_that_list_what_other_lists_have_are_no_trap(tmp_path):
    def entry(month):
        return f"<h2><a href=/post/{chr(97 + month)}>On {chr(97 + month) * 3}</a></h2>"

    site = SmallSite(names=[])
    for name in NAMES:
        site.add(f"/tag/{name}", f"<h1>{name}</h1>{''.join(map(entry, range(24)))}", name)
    for month in range(24):
        site.add(f"/{2023 + month // 12}/{month % 12 + 1:02}/", entry(month), "Archive")
    assert not dedupsite("traps", saved(site, tmp_path)).stdout
