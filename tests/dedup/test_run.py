from dedupsite.dedup.run import Run
from dedupsite.readers import Batch
from filters import open_filter
from filters.rules import Rules

A, B = "https://example.com/a", "https://example.com/b"


def batches():
    return [("one", Batch([1, 2, 3], [A, "no URL", f"{A}#top"])), ("two", Batch([1, 2], [B, A]))]


def test_each_record_has_its_outcome_and_a_duplicate_its_first():
    run = Run(Rules(), explains=True)
    found = [outcome for outcomes in run.in_memory(batches()) for outcome in outcomes]
    assert [each.status for each in found] == ["new", "rejected", "duplicate", "new", "duplicate"]
    assert found[4].first.where == {"file": "one", "line": 1, "url": A}
    assert str(run.totals) == "5 records: 2 new, 2 duplicate, 1 rejected"
    assert run.totals.first_rejections == [found[1]]


def test_the_new_urls_are_the_same_whatever_the_memory():
    runs = [
        Run(Rules()).in_memory(batches()),
        Run(Rules(), explains=True).in_memory(batches()),
        Run(Rules()).through_filter(batches(), open_filter("memory://")),
    ]
    assert [[url for outcomes in run for url in outcomes.new_urls] for run in runs] == [[A, B]] * 3


def test_a_batch_that_was_not_handled_is_taken_back_from_the_filter():
    run = Run(Rules()).through_filter(batches(), seen := open_filter("memory://"))
    next(run), next(run)
    run.close()
    assert (A in seen, B in seen) == (True, False)
