import json

from filters import open_filter
from tests.support.commands import dedupsite


def test_a_filter_remembers_between_runs_and_a_crawler_can_ask_it(tmp_path, redis_server):
    url, report = f"{redis_server.url}&name=shop", tmp_path / "report.jsonl"
    first = dedupsite("dedup", "-", "--filter", url, stdin="https://A.example/\nhttps://a.example")
    assert first.stdout == "https://A.example/\n"
    lines = "https://a.example:443/\njavascript:;\nhttps://b.example/"
    second = dedupsite("dedup", "-", "--filter", url, "--report", report, stdin=lines)
    assert second.stdout == "https://b.example/\n"
    assert "3 records: 1 new, 1 duplicate, 1 rejected" in second.stderr
    rows = [json.loads(line) for line in report.read_text().splitlines()]
    assert [row["status"] for row in rows] == ["duplicate", "rejected", "new"]
    assert rows[0]["reason"] == "seen by the filter"
    assert "https://a.example/" in open_filter(url)


def test_a_full_bloom_filter_warns_and_an_unusable_one_gives_a_one_line_cause(tmp_path):
    urls = "".join(f"https://example.com/{n}\n" for n in range(20))
    url = f"bloom://{tmp_path}/seen?capacity=1"
    assert (
        "Warning: the Bloom filter" in dedupsite("dedup", "-", "--filter", url, stdin=urls).stderr
    )
    for bad, cause in ((url + "0", "capacity=1, not 10"), ("seen.bloom", "must start with")):
        result = dedupsite("dedup", "-", "--filter", bad, stdin=urls)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert cause in result.stderr
