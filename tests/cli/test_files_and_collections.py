"""A command gives the same list and the same report for files as for a collection of them."""

import json
import random
from pathlib import Path

import pytest

from dedupsite.review.queue.export import as_json_lines
from dedupsite.review.queue.filters import Filter, current_clustering
from tests.support.commands import dedupsite
from tests.support.review import settle
from tests.support.texts import article, edited, lines_of
from tests.support.uploads import current

RULES = "--ignore=www"
COMMANDS = [
    *(f"similar --by={kind}" for kind in ("params", "template", "variant", "simhash")),
    "similar --by=template --slugs=2 --significant=b@www.example.com/item,utm_*",
    "neardup",
    "neardup --method=simhash --threshold=9",
]


def crawl(rng):
    """URLs that come again, with the same text, another, or none."""
    for number in range(120):
        path = rng.choice(["/s", "/S/", "/item/1", "/item/2", f"/how-to-clean-a-{number % 5}-list"])
        names = rng.sample(["a", "b", "utm_source"], rng.randint(0, 2))
        query = "&".join(f"{name}={rng.randrange(2)}" for name in names)
        url = f"{rng.choice(['https://', 'https://www.', ''])}example.com{path}?{query}"
        text = article(rng.randrange(25))
        row = {"url": url, "text": rng.choice([text, edited(text, number)]), "id": f"n{number}"}
        row |= rng.choice([{}] * 12 + [{"url": "mailto:a"}, {"method": "POST", "body": "a=1"}])
        yield {name: row[name] for name in row if name != rng.choice([*row, *range(20)])}


def results(words, report=True):
    result = dedupsite(*words, *["--report=report"] * report)
    assert result.returncode == 0, result.stderr
    rows = [json.loads(line) for line in Path("report").read_text().splitlines()] if report else []
    return result.stdout.splitlines(), rows


@pytest.fixture
def files(tmp_path, monkeypatch, transactional_db):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        Path(f"{seed}.jsonl").write_text("\n".join(lines_of(crawl(random.Random(seed)))))
    Path("3.txt.csv").write_text("link,url\nhttps://example.com/s?a=7,not the address\n")
    return ["1.jsonl", "2.jsonl", "3.txt.csv"]


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("command", COMMANDS)
def test_files_and_a_collection_give_the_same_lists_and_reports(files, command):
    rules = [RULES] * command.startswith("similar")
    listed, report = results(["dedup", *files, *rules])
    assert (listed, report) == results(["dedup", *files, *rules, "--collection=c"])
    assert dedupsite("export", "c", "--what=distinct").stdout.splitlines() == listed
    assert dedupsite("export", "c").stdout == dedupsite("clean", *files, *rules).stdout
    assert {row["status"] for row in report} == {"new", "duplicate", "rejected"}
    for keep in ([], ["--keep=1"], ["--keep=3"]):
        words = [*command.split(), *keep]
        in_memory = results([*words, *files, *rules], bool(keep))
        stored = results([*words, "--collection=c"], bool(keep))
        if keep and not rules:  # A file's line keeps the order of its fields.
            in_memory, stored = ((list(map(json.loads, a)), b) for a, b in (in_memory, stored))
        assert in_memory == stored
        assert in_memory[0]
        assert keep != ["--keep=1"] or "dropped" in {row["status"] for row in in_memory[1]}

    assert dedupsite(*command.split(), "--collection=c", "--apply").returncode == 0
    settle()
    kind = command.split()[1].removeprefix("--by=") if rules else "text"
    stored = as_json_lines(current(), current_clustering(current()), Filter(kind, state="any"))
    assert "".join(stored).splitlines() == results([*command.split(), *files, *rules], False)[0]


def test_a_url_that_comes_with_another_text_is_a_duplicate_in_neardups_report(files):
    rows = [{"url": "https://example.com/", "text": article(n)} for n in range(2)]
    Path("twice.jsonl").write_text("\n".join(lines_of(rows)))
    listed, report = results(["neardup", "twice.jsonl", "--keep=1"])
    assert list(map(json.loads, listed)) == rows
    assert [row["status"] for row in report] == ["new", "duplicate"]
    assert report[1]["first"]["line"] == 1


def test_a_column_named_url_does_not_take_the_urls_place(files):
    row = {"link": "https://example.com/", "url": "other", "text": "Some words"}
    table = f"{','.join(row)}\n{','.join(row.values())}\n"
    printed = dedupsite("neardup", "-", "--keep", "--column=link", stdin=table).stdout
    assert json.loads(printed) == {
        "url": row["link"],
        "url (original)": "other",
        "text": row["text"],
    }
