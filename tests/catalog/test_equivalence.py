"""Seeded random histories: a changed collection must equal one that was made that way afresh."""

import json
import random

import pytest

from dedupsite.catalog.models import Host, Keyspace, Record, Repeat, Url
from dedupsite.catalog.records.entries import find_url
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.records.stream import all_entries
from dedupsite.catalog.rules import replay
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.rules.preview import Preview, start_preview
from dedupsite.catalog.uploads import remove as withdrawal
from dedupsite.jobs.workers.runner import work_until_idle
from filters.rules import SWITCHES, Rules
from tests.support.uploads import counts, current, imported

pytestmark = [
    pytest.mark.usefixtures("transactional_db"),
    pytest.mark.parametrize("seed", range(6)),
]


@pytest.fixture(autouse=True)
def _tiny_steps(monkeypatch):
    monkeypatch.setattr(replay, "_MOST_RECORDS", 17)
    monkeypatch.setattr(withdrawal, "_RECORDS_A_STEP", 9)


def some_rules(rng):
    return Rules.of(
        "safe", rng.sample(list(SWITCHES), rng.randint(0, 8)), ["ref"] * rng.randint(0, 1)
    )


def some_files(rng):
    def url():
        start = rng.choice(["https://a.example", "http://www.a.example", "b.example", ""])
        end = rng.choice(["/p", "/P/", "/p/index.html", f"/{rng.randrange(9)}"])
        return start + end + rng.choice(["", "", "?utm_source=x", "?ref=1", "#/r"])

    def request():
        body = rng.choice(["a=1&b=2", "b=2&a=1", "a=2"])
        return json.dumps({"url": url(), "method": "POST", "body": body})

    lines = [
        [rng.choice([url] * 9 + [lambda: "about:blank"])() for _ in range(30)] for _ in range(3)
    ]
    files = [(f"{n}.txt", urls, {"format": "list"}) for n, urls in enumerate(lines)]
    files[1][2]["base"] = "https://a.example/"
    files.append(("3.jsonl", [request() for _ in range(20)], {"column": "url"}))
    return rng.sample(files, len(files))


def fill(collection, files, rules):
    return [
        imported(lines, collection, name, rules=rules, **options) for name, lines, options in files
    ]


def state_of(name):
    """All that is stored about a collection, in terms that do not depend on ids or places."""
    collection = current(name)
    entries = list(all_entries(collection))
    assert len(entries) == Record.objects.filter(collection=collection).count()
    rank = {entry.place: n for n, entry in enumerate(entries)}

    def rows(model, *fields):
        return model.objects.filter(keyspace=collection.keyspace_id).values_list(*fields)

    return {
        "records": [(entry.outcome.report_row(), entry.forgotten) for entry in entries],
        "totals": {u.name: (*counts(u), u.forgotten) for u in collection.uploads.all()},
        "urls": {rank[p]: rest for p, *rest in rows(Url, "place", "fingerprint", "host_key")},
        "repeats": {rank[p]: count for p, count in rows(Repeat, "place", "duplicates")},
        "hosts": set(rows(Host, "name", "urls", "duplicates")),
    }


@pytest.mark.sampled(every=3)
def test_a_rekey_equals_a_fresh_import_and_going_back_restores_everything(seed):
    rng = random.Random(seed)
    files, old, new = some_files(rng), some_rules(rng), some_rules(rng)
    fill("changed", files, old)
    fill("fresh", files, new)
    before = state_of("changed")
    preview = start_preview(current("changed"), new)
    work_until_idle()
    preview.refresh_from_db()
    assert Preview(**preview.position).urls_after == current("fresh").new
    assert state_of("changed") == before

    for rules, expected in ((new, state_of("fresh")), (old, before)):
        start_rekey(current("changed").pk, rules)
        work_until_idle()
        assert state_of("changed") == expected
    assert Keyspace.objects.count() == 2


@pytest.mark.sampled(every=3)
def test_removing_an_upload_equals_never_adding_it(seed):
    rng = random.Random(seed)
    files, rules = some_files(rng), some_rules(rng)
    unwanted = rng.randrange(3)
    uploads = fill("changed", files, rules)
    fill("fresh", files[:unwanted] + files[unwanted + 1 :], rules)
    for url in ["https://a.example/p", "b.example/p", "b.example/P/"] * (seed % 2):
        for collection in map(current, ("changed", "fresh")):
            forget_url(collection.pk, find_url(collection, url) or 0)

    withdrawal.start_withdrawal(uploads[unwanted])
    work_until_idle()
    assert state_of("changed") == state_of("fresh")
    assert not uploads[unwanted].file.storage.exists(uploads[unwanted].file.name)
