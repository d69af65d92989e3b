import pytest

from dedupsite.catalog.models import DroppedDocument, SavedPair
from dedupsite.catalog.uploads import remove
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.readers import ReadOptions
from dedupsite.review.decisions.undo import undo
from dedupsite.review.models import Action
from dedupsite.review.protected import picked
from tests.support.review import SITE, clustered, decided, kept_paths, queue, settle
from tests.support.texts import article, edited, lines_of
from tests.support.uploads import current, imported

pytestmark = pytest.mark.usefixtures("transactional_db")
SEARCH = ["/s?q=1", "/s?q=2", "/s?q=3"]


@pytest.mark.parametrize(("action", "left"), [(Action.KEEP, 1), (Action.KEEP_ALL, 4)])
def test_a_decision_survives_a_new_reading_and_can_be_undone(action, left, monkeypatch):
    monkeypatch.setattr(remove, "_RECORDS_A_STEP", 2)
    upload = clustered(SEARCH)
    clustered(["/s?q=4"])
    decision = decided(queue()[0], action)
    before = sorted(kept_paths())
    start_withdrawal(upload, then_read=ReadOptions())
    settle()
    assert (sorted(kept_paths()), len(before), queue()) == (before, left, [])
    assert not SavedPair.objects.exists()
    undo(decision, None)
    settle()
    assert len(kept_paths()) == 4


@pytest.mark.parametrize(
    ("whole", "undone", "left"),
    [(SEARCH, False, SEARCH[:1]), (SEARCH[1:], False, SEARCH[1:]), (SEARCH, True, SEARCH)],
)
def test_a_replacement_takes_over_the_drops_that_still_hold(whole, undone, left):
    upload = clustered(SEARCH)
    decision = decided(queue()[0])
    start_withdrawal(upload, replaced=True)
    settle()
    if undone:
        undo(decision, None)
    clustered(whole)
    assert (kept_paths(), SavedPair.objects.exists()) == (left, False)


@pytest.mark.parametrize(("text", "left"), [(edited(article(1)), 1), (article(2), 2)])
def test_a_dropped_document_stays_dropped_only_with_the_same_text(text, left):
    def crawled(second):
        pages = {"/first": article(1), "/second": second}
        upload = imported(lines_of({"url": SITE + p, "text": t} for p, t in pages.items()))
        settle()
        return upload

    upload = crawled(edited(article(1)))
    decided(queue()[0], place=1)
    start_withdrawal(upload, replaced=True)
    settle()
    again = crawled(text)
    assert list(picked(current())) == [again.spans.get().first_place]
    assert (len(kept_paths()), DroppedDocument.objects.count()) == (left, 2 - left)
