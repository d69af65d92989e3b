"""After any history, a collection's list is that of `clean` on the files that remain."""

import io
import json
import random

import pytest

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.exports import export_pieces, table_of
from dedupsite.catalog.models import Dropped
from dedupsite.catalog.records import all_entries, stored_batches
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.dedup.clean.clean_list import CleanList
from dedupsite.dedup.run import parsed_batches
from dedupsite.dedup.scope import Scope
from dedupsite.readers import read_batches
from dedupsite.review.analysis import site_job
from dedupsite.review.analysis.decisions import all_decisions
from dedupsite.review.analysis.summary import summary_of
from dedupsite.review.decisions.keep_url import keep_url
from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Action, Decision
from dedupsite.review.settings import change_settings, settings_of
from filters.rules import Rules
from similarity.analysis.results import Decisions
from similarity.analysis.sites import Options
from similarity.keep import PURPOSES
from tests.support.review import decided, queue, settle
from tests.support.uploads import current, imported

pytestmark = pytest.mark.usefixtures("transactional_db")

ORIGINS = ["https://a.test", "https://a.test", "http://www.a.test", "https://b.test"]
NOINDEX = '<meta name="robots" content="noindex">'
RULES = [Rules.of(preset) for preset in ("safe", "trackers", "aggressive")]
RULES += [Rules.of(parameters=["ref@a.test"])]


def some_url(rng):
    path = rng.choice(["/", "/index.html", "/item/1", "/item/2", "/Item/2/", "/item/3"])
    return rng.choice(ORIGINS) + path + rng.choice(["", "", "?utm_source=x", "?ref=1"])


def some_row(rng):
    page = rng.randrange(5)
    html = f"<title>Page {page}</title><p>All that there is to say about number {page}.</p>"
    answers = [{}, *[{"status": 200, "html": html}] * 4, {"status": 404}, {"status": 500}]
    answers += [{"status": 200, "html": html + NOINDEX}, {"status": 200, "type": "text/css"}]
    answers += [{"status": status, "redirect": some_url(rng)} for status in (301, 301, 302)]
    return {"url": some_url(rng)} | rng.choice([*answers, {"method": "POST", "body": "a=1"}])


class History:
    def __init__(self, seed):
        self.rng, self.files = random.Random(seed), {}
        get_or_create_collection("c", purpose=["pages", "content"][seed % 2])

    def upload(self):
        rows = "\n".join(json.dumps(some_row(self.rng)) for _ in range(14))
        bare = "\n".join(some_url(self.rng) for _ in range(8))
        content = self.rng.choice([rows, rows, bare]).encode()
        self.files[imported(content)] = content

    def remove(self):
        self.upload()
        start_withdrawal(upload := self.rng.choice(list(self.files)))
        del self.files[upload]

    def change_rules(self):
        start_rekey(current().pk, self.rng.choice(RULES))

    def change_settings(self):
        purpose = self.rng.choice(PURPOSES)
        change_settings(current(), purpose=purpose, prefer=self.rng.choice(["best", "first"]))

    def decide(self):
        if clusters := [*queue(), *queue(state="different")]:
            choice = self.rng.choice([{}, {"standing": True}, {"action": Action.KEEP_ALL}])
            decided(self.rng.choice(clusters), drop_different=True, **choice)

    def keep_a_dropped_url(self):
        if dropped := [entry.place for entry in all_entries(current()) if entry.dropped]:
            keep_url(current(), self.rng.choice(dropped), None)

    def undo_all(self):
        decisions = list(Decision.objects.filter(undone_at=None).order_by("pk"))
        for decision in self.rng.sample(decisions, len(decisions)):
            undo(decision, None)

    def check(self):
        collection, settings = current(), settings_of(current())
        options = Options(collection.rules, settings["purpose"], settings["prefer"])
        is_decided = Decision.objects.filter(undone_at=None).exists()
        files = (
            (upload.name, batch)
            for upload, content in self.files.items()
            for batch in read_batches(io.BytesIO(content), responses=True)
        )
        batches = stored_batches(collection, None, False, True) if is_decided else files
        with CleanList(collection.rules, None, explains=True) as clean:
            clean.read(parsed_batches(batches, collection.rules, None))
            decisions = all_decisions(collection, clean.places) if is_decided else Decisions()
            clean.judge(options, decisions, Scope())
            urls, outcomes = list(clean.urls()), list(clean.outcomes())
        exported = b"".join(export_pieces(table_of(collection, None, "kept"), "text"))
        assert exported.decode().split() == urls
        assert collection.kept == len(urls)
        assert collection.dropped == Dropped.objects.filter(keyspace=collection.keyspace).count()
        assert [fate(entry.decided) for entry in all_entries(collection)] == [*map(fate, outcomes)]
        report = table_of(collection, None, "report").objects()
        assert [row["kind"] for row in report] == [each.report_row()["kind"] for each in outcomes]
        summary = summary_of(collection)
        assert summary.kinds == clean.summary.kinds
        assert summary.doubts == clean.summary.doubts
        assert is_decided or summary.drops == clean.summary.drops
        assert all(each.drop.stand_in.url in urls for each in outcomes if each.status == "dropped")


def fate(outcome):
    row = outcome._replace(doubt="").report_row()
    return row["url"], row["status"], row["first"], row["reason"]


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("seed", range(9))
def test_the_list_is_always_that_of_clean_on_the_files_that_remain(seed, monkeypatch):
    monkeypatch.setattr(site_job, "PLACES_PER_STEP", 9)
    history = History(seed)
    events = ["upload"] * 3 + ["remove", "change_rules", "decide", "undo_all"] * 2
    events += ["change_settings", "decide", "keep_a_dropped_url"]
    for event in ["upload", *history.rng.sample(events, len(events)), "undo_all"]:
        getattr(history, event)()
        settle()
        history.check()
