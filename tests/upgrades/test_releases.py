"""What each release stored must open whole, and go on working. Never change its fixtures."""

import json
import shutil
import tarfile

import pytest
from django.db import connection

from dedupsite.frontier import open_queue
from filters import open_filter
from tests.upgrades.dumps import restore_redis, run_sql
from tests.upgrades.reading import RELEASES, answer, in_shell
from tests.upgrades.record import ITEMS


class Release:
    def __init__(self, source, folder):
        with tarfile.open(source / "stored.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        self.folder = folder
        self.dumps = json.loads((folder / "dumps.json").read_text())
        self.expected = json.loads((source / "expected.json").read_text("utf-8"))


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def release(request, tmp_path):
    return Release(request.param, tmp_path / "stored")


@pytest.fixture
def places(release, redis_server):
    restore_redis(redis_server.url, release.dumps["redis"])
    return {"folder": release.folder, "socket": redis_server.url[7:].partition("?")[0]}


def check_filter(url):
    with open_filter(url) as seen:
        assert len(seen) == len(ITEMS), url
        assert seen.add_many([*ITEMS, "another"]) == [True] * len(ITEMS) + [False], url


def says_at_least(found, expected):
    """A later version may add fields to a line of JSON."""
    if expected.startswith('{"'):
        return json.loads(found).items() >= json.loads(expected).items()
    return found == expected


def check_lines(found, expected, what):
    for line, wanted in zip(found, expected, strict=True):
        assert says_at_least(line, wanted), what


def check_crawl(answers, own):
    """Its decisions are "Keep all", the advice on one cluster, all advice, and a trap."""
    listed = answers["export crawl"]
    assert answer("export crawl", **own) == answer("clean --collection crawl", **own) == listed
    assert in_shell("sample", "review_crawl", **own) == "4"
    undone = answer("export crawl", **own)
    assert undone == answer("clean --collection crawl", **own)
    # The copies that "Keep all" held go, and those that the advice dropped do not come back.
    assert [url for url in undone if "/a/b/a/b" not in url] == [u for u in listed if "?" not in u]


def check_site(release, database, url):
    own = {"DEDUPSITE_HOME": str(release.folder / database), "DATABASE_URL": url}
    answers = release.expected["answers"]
    answer("work --until-idle", **own)
    for command, lines in answers.items():
        check_lines(answer(command, **own), lines, command)
    # These commands work from the records, so the stored clusters are read apart.
    templates, texts = json.loads(in_shell("sample", "stored_clusters", "template", "text", **own))
    check_lines(templates, answers["similar --collection shop --by template"], "templates")
    check_lines(texts, answers["neardup --collection shop"], "texts")
    again = "\n".join([*answers["export unfinished"], "https://example.com/new"])
    assert answer("dedup - --collection unfinished", stdin=again, **own) == [again.split()[-1]]
    assert in_shell("sample", "go_on", release.expected["tokens"][database], **own) == "0"
    if "stats crawl" in answers:
        assert json.loads(in_shell("sample", "outlines", "advised", **own))[0] == [2] * 14
        check_crawl(answers, own)


@pytest.mark.sampled(every=2)
def test_the_embedded_site(release):
    check_site(release, "SQLite", "")


@pytest.mark.slow
@pytest.mark.embedded
@pytest.mark.parametrize(("lost", "version"), [(False, 2), (True, 1)])
def test_old_outlines_are_rebuilt_from_the_file_or_else_stay_in_use(tmp_path, lost, version):
    release = Release(RELEASES / "f28a6b5", tmp_path)
    if lost:
        shutil.rmtree(tmp_path / "SQLite/files/uploads")
    own = {"DEDUPSITE_HOME": str(tmp_path / "SQLite"), "DATABASE_URL": ""}
    answer("work --until-idle", **own)
    versions, content = json.loads(in_shell("sample", "outlines", "advised", **own))
    assert versions == [version] * 14
    assert content > 0
    listed, before = answer("export advised", **own), release.expected["answers"]["export advised"]
    # An old outline has too little of the markup to prove that a print view is a copy.
    assert [url for url in listed if not (lost and url.endswith("?paper"))] == before
    assert "same content" in "".join(answer("export advised --what report", **own))


@pytest.mark.server
def test_the_site_and_the_filter_on_a_server(release, db, settings):
    url = settings.DATABASE_URL.replace("/dedupsite?", "/released?")
    anew = ["DROP DATABASE IF EXISTS released", "CREATE DATABASE released", "USE released"]
    run_sql(settings.DATABASE_URL, anew + release.dumps[connection.display_name])
    check_filter(url)
    check_site(release, connection.display_name, url)


def test_the_filters(release, places):
    pytest.importorskip("berkeleydb")
    for url in release.expected["filters"]:
        check_filter(url.format(**places))


def test_the_queues(release, places):
    for url in release.expected["queues"]:
        with open_queue(url.format(**places)) as queue:
            assert not queue.put_if_unseen("again", key="first")
            assert [tuple(dead) for dead in queue.dead_letters(9)] == [("dead", "no such page")]
            items = ["leased", ["urgent", 1.5], {"url": "https://example.com/中"}, b"\xff\0"]
            assert queue.get_many(9) == items


def test_the_rules_file(release, tmp_path):
    (rules := tmp_path / "rules.json").write_text(
        "\n".join(release.expected["answers"]["rules shop"])
    )
    urls = "https://example.com/\nhttps://example.com/?utm_source=mail"
    assert answer("dedup - --rules", rules, stdin=urls) == urls.split()[:1]
