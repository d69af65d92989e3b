import csv
import json
from urllib.parse import urlsplit

import pytest
from protego import Protego

from benchmarks.inputs.warcs import SITE, Fetch
from tests.support.commands import dedupsite
from tests.support.crawls import PROSE, fetch, site, warc
from tests.support.review import decided, queue, settle
from tests.support.schedules import ran, scheduled
from tests.support.uploads import current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")

ONLY_URL = fetch("/lone?via=1", title="Lone")


def exported(what, *options):
    result = dedupsite("export", "c", f"--what={what}", *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_map_has_the_copies_that_a_redirect_cures_and_the_audit_has_the_others():
    imported(warc(site()))
    imported(warc([ONLY_URL]))
    rows = [json.loads(line) for line in exported("redirects", "--format=jsonl").splitlines()]
    moved = [f for f in site() if f.status == 301]
    assert rows == [{"from": f.url, "to": f.page, "reason": "redirects to it"} for f in moved]
    assert "Copies with another query" in exported("audit")
    assert list(csv.DictReader(exported("redirects").lstrip("\ufeff").splitlines())) == rows
    assert exported("redirects", "--format=jsonl", "--match=/old/*").count("\n") == sum(
        "/old/" in f.url for f in site()
    )


def test_a_different_page_that_a_person_dropped_gets_no_redirect():
    imported(warc([fetch(f"/item/{n}", f"<p>{n}</p>{PROSE}", title=f"T{n}") for n in range(3)]))
    settle()
    decided(queue(kind="template", state="any")[0], drop_different=True)
    assert len(kept(current())) == 1
    assert exported("redirects", "--format=jsonl") == ""


def test_robots_lines_block_copies_and_no_kept_url(tmp_path):
    crawl = [*site(300), ONLY_URL]
    imported(warc(crawl))
    lines = exported("robots", "--match=*[?]*")
    robots = Protego.parse(lines)
    assert all(robots.can_fetch(url, "bot") for url in kept(current()))
    blocked = [f.url for f in crawl if not robots.can_fetch(f.url, "bot")]
    assert len(blocked) >= 50
    counts = [int(line.split()[2]) for line in lines.splitlines() if line.startswith("# Blocks")]
    assert sum(counts) == len(blocked)
    (tmp_path / "crawl").write_bytes(warc(crawl))
    dedupsite("suggest", tmp_path / "crawl", "--match=*[?]*", f"--robots={tmp_path}/robots")
    assert (tmp_path / "robots").read_text() == lines


def test_a_domain_picks_one_hosts_lines():
    hosts = ("example.org", "shop.example.org")
    imported([f"https://{h}/{n}{end}" for h in hosts for n in range(4) for end in ("", "?gclid=1")])
    assert exported("robots").count("User-agent") == 2
    assert "shop" not in exported("robots", "--domain=example.org")


def test_the_audit_and_the_hosts_count_each_url_once():
    def declaring(path, to):
        page = fetch(path, f"<p>{path}</p>{PROSE}", title="<b>One</b> title")
        return page._replace(headers={"Link": f"<{SITE}{to}>; rel=canonical"})

    hops = {"/1": "/2", "/2": "/a", "/l1": "/l2", "/l2": "/l1"}
    crawl = [Fetch(SITE + path, "", 301, {"Location": to}) for path, to in hops.items()]
    crawl += [
        declaring("/a", "/b"),
        declaring("/b", "/1"),
        declaring("/c", "/no"),
        Fetch(SITE + "/no", "", 404),
    ]
    imported(warc(crawl + [fetch("/x" + "/y/z" * n) for n in range(1, 5)]))
    (row,) = map(json.loads, exported("hosts", "--format=jsonl").splitlines())
    assert row == {
        "host": urlsplit(SITE).netloc,
        "urls": 12,
        "pages": 6,
        "copies": 2,
        "errors": 1,
        "traps": 3,
    }
    audit = exported("audit")
    assert "<strong>6 (50.0%)</strong>" in audit
    for title in (
        "Redirect chains",
        "Redirect loops",
        "a different page",
        "at a redirect",
        "a missing page",
        "with one title",
        "repeats itself",
    ):
        assert title in audit
    assert "<b>One" not in audit
    assert "href=" not in audit


def test_a_format_that_an_export_lacks_is_named():
    imported([SITE])
    result = dedupsite("export", "c", "--format=nginx")
    assert (result.returncode, "xlsx, parquet, sitemap, not nginx" in result.stderr) == (
        1,
        True,
    )


def test_a_schedule_exports_a_report_and_says_if_it_is_empty(settings, tmp_path):
    settings.FILES_ROOT = tmp_path
    imported([SITE])
    said = ran(scheduled({"export": {"folder": "out", "format": "nginx", "what": "redirects"}}))
    assert said[1] == "Exported to out/c-redirects.nginx.conf."
    assert said[2].startswith("There is no redirect")
