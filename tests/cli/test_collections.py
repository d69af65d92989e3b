"""The commands that change or export a collection."""

import json

import pytest

from tests.support.commands import dedupsite
from tests.support.uploads import current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")
URLS = ["https://example.com/a", "https://www.example.com/a?utm_source=x&ref=1"]
RULES = ["--preset=trackers", "--ignore=www,scheme", "--ignore-param=ref@example.com"]


@pytest.mark.parametrize("where", [[], ["--collection=c"]])
def test_rules_and_a_base_apply_and_the_report_names_them(where, tmp_path):
    report, lines = tmp_path / "report", "\n".join([*URLS, "../a", "example.com/a"])
    options = [*RULES, "--base=https://example.com/b/", "--report", report]
    result = dedupsite("dedup", "-", *where, *options, stdin=lines)
    assert result.stdout.split() == URLS[:1]
    assert "Note on 1 of the records: no scheme" in result.stderr
    assert [json.loads(line)["reason"] for line in report.read_text().splitlines()] == [
        None,
        "rule: www, rule: tracker, rule: parameter ref@example.com",
        "scheme or host left out",
        "scheme or host left out",
    ]


def test_rules_change_only_on_apply():
    imported(URLS)
    refused = dedupsite("dedup", "-", "--collection=c", *RULES, stdin=URLS[0])
    assert "has other rules (safe)" in refused.stderr
    assert json.loads(dedupsite("rules", "c", *RULES).stdout)["merging"] == 1
    assert kept(current()) == URLS
    assert "2 URLs became 1" in dedupsite("rules", "c", *RULES, "--apply").stderr
    assert json.loads(dedupsite("rules", "c").stdout)["ignore"] == ["scheme", "www", "trackers"]


def test_forget_remove_and_export():
    imported(URLS, name="monday.txt")
    imported(URLS, name="tuesday.txt")
    assert dedupsite("forget", "c", "EXAMPLE.com/a").returncode == 0
    assert dedupsite("remove", "c", "monday.txt").returncode == 0
    assert "no upload 'monday.txt'" in dedupsite("remove", "c", "monday.txt").stderr
    exported = dedupsite("export", "c", "--format=csv", "--upload=tuesday.txt")
    assert exported.stdout.split() == ["\ufeffurl", URLS[1]]
