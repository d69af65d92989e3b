import json

import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.review.queue.export import as_json_lines, found_in
from dedupsite.review.queue.filters import Filter, current_clustering
from dedupsite.review.queue.members import Members
from tests.support.commands import dedupsite
from tests.support.crawls import PROSE, fetch, site, warc
from tests.support.review import settle
from tests.support.uploads import current, imported

ODD = [Fetch(f"{SITE}/missing", "", 404), Fetch(f"{SITE}/away", "", 301, {"Location": "/nowhere"})]
KEPT = [*(each.url for each in site() if each.url == each.page), ODD[1].url]


@pytest.fixture
def crawl(tmp_path):
    (path := tmp_path / "crawl.warc").write_bytes(warc([*site(), *ODD]))
    return path


def lines_of(text):
    return [json.loads(line) for line in text.splitlines()]


def test_it_prints_one_url_for_each_page_and_says_why_the_rest_went(crawl, tmp_path):
    done = dedupsite("clean", crawl, "--report", report := tmp_path / "why.jsonl")
    assert done.stdout.split() == KEPT
    assert f"Kept {len(KEPT)} of {len(site()) + 2} distinct URLs" in done.stderr
    assert "1 went: not found (404 or 410)" in done.stderr
    assert "1 stay: redirects to a URL that was not fetched" in done.stderr
    *rows, missing, away = lines_of(report.read_text())
    stand_ins = [(row["first"] or row)["url"] for row in rows]
    assert stand_ins == [each.page for each in site()]
    assert {row["reason"] for row in rows} == {None, "same content", "redirects to it"}
    assert (missing["status"], missing["first"], away["status"]) == ("excluded", None, "new")


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize(
    "command",
    [
        "clean",
        "clean --for endpoints",
        "clean --prefer first",
        "similar --by page",
        "similar --by template --verdicts",
        "similar --by params --keep 1 --prefer best",
        "neardup --keep --prefer best",
    ],
)
def test_a_collection_gives_what_its_file_gives(command, crawl, tmp_path, migrated_home):
    own = {"DEDUPSITE_HOME": str(migrated_home), "DATABASE_URL": ""}
    dedupsite("dedup", crawl, "--collection=c", **own)
    reports = [tmp_path / name for name in "ab"]
    words = [[f"--report={report}"] * (command[:5] == "clean") for report in reports]
    files = dedupsite(*command.split(), *words[0], crawl)
    stored = dedupsite(*command.split(), *words[1], "--collection=c", **own)
    assert (stored.returncode, stored.stdout) == (0, files.stdout), stored.stderr
    assert files.stdout
    if words[0]:
        assert reports[0].read_text() == reports[1].read_text()
        said = stored.stderr.removeprefix("Waiting for the job “analyze: c”.\n")
        assert said == files.stderr
        assert (
            dedupsite(*command.split(), "--collection=c", "--apply", **own).stdout == files.stdout
        )
        assert dedupsite("export", "c", **own).stdout == files.stdout


def test_the_stored_clusters_and_verdicts_are_those_of_the_file(crawl, transactional_db):
    def stored(kind):
        chosen = Filter(kind, state="any")
        return lines_of("".join(as_json_lines(current(), current_clustering(current()), chosen)))

    imported(crawl.read_bytes())
    settle()
    for kind in ("page", "template", "params"):
        assert stored(kind) == lines_of(dedupsite("similar", crawl, f"--by={kind}").stdout) != []
    # The site measures extracted texts, and the command main contents, so only members agree.
    on_site, printed = (
        sorted([member["id"] for member in cluster["members"]] for cluster in clusters)
        for clusters in (stored("text"), lines_of(dedupsite("neardup", crawl).stdout))
    )
    assert on_site == printed != []

    clustering, judged = current_clustering(current()), []
    for some in found_in(clustering, Filter("template", state="any")):
        for kind, (_, first, places) in some:
            members = Members(current(), clustering, set(places)).judged(kind, places, first)
            judged.append([(m.entry.text, *m.verdict) for m in members if m.entry.place != first])
    printed = lines_of(dedupsite("similar", crawl, "--by=template", "--verdicts").stdout)
    assert judged == [[tuple(v.values()) for v in line["verdicts"]] for line in printed]


def test_a_page_cluster_has_a_verdict_and_its_evidence_for_each_member(crawl):
    largest = lines_of(dedupsite("similar", crawl, "--by=page").stdout)[0]
    assert [(v["verdict"], bool(v["evidence"])) for v in largest["verdicts"]] == [
        ("same", True)
    ] * 2
    assert largest["representative"] in KEPT


@pytest.mark.parametrize(("image", "suggested"), [("same", ["view"]), ("{}", [])])
def test_suggest_does_not_pass_a_parameter_that_changes_only_an_image(image, suggested, tmp_path):
    def own(number, view):
        text = " ".join(f"word{number}x{n}" for n in range(60))
        return f'{PROSE}<p>{text}</p><img src="/{image.format(view)}.jpg">'

    pages = [fetch(f"/p/{n}?view={v}", own(n, v), f"Page {n}") for n in range(9) for v in "ab"]
    (path := tmp_path / "crawl.warc").write_bytes(warc([*site(), *pages]))
    found = lines_of(dedupsite("suggest", path).stdout)
    assert [row["parameter"] for row in found if row["parameter"] == "view"] == suggested
