"""Assigns documents to the group of their text's leader."""

from collections import defaultdict
from collections.abc import Collection as Several
from collections.abc import Iterable, Mapping

from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import documents_with
from dedupsite.db import bulk
from dedupsite.review import sql
from dedupsite.review.clustering import groups
from dedupsite.review.clustering.groups import (
    FOLLOWING,
    LEADING,
    REPEATING,
    TEXT,
    MemberRow,
    clusterable_documents,
)
from dedupsite.review.models import Clustering, Signature, TextMatch, Unmatched


def text_group(leader: int) -> bytes:
    return groups.group_key(str(leader), TEXT)


def leaders_of(clustering: Clustering, texts: Several[int]) -> dict[int, int]:
    """Return the leader, for those of the texts that have been matched."""
    return dict(bulk.rows_at(TextMatch, clustering.pk, texts, "leader"))


def assign_documents(
    collection: Collection, clustering: Clustering, texts: Mapping[int, int]
) -> set[bytes]:
    """Take in documents, given as the text at each place, and return the groups that grew.

    Those whose text has not been matched yet are assigned when it is.
    """
    repeating = clusterable_documents(collection, texts)
    present = {texts[place] for place in repeating}
    leaders = leaders_of(clustering, present)
    queue_texts(clustering, present - leaders.keys())
    rows = _rows(repeating, texts, leaders)
    groups.store_members(clustering, rows)
    return {row.group_key for row in rows}


def reassign_texts(
    collection: Collection, clustering: Clustering, old: Mapping[int, int], new: Mapping[int, int]
) -> None:
    """Move all documents of some texts from their old leaders' groups, if any, to the new ones'."""
    texts = documents_with(collection.pk, new)
    repeating = clusterable_documents(collection, texts)
    leaving = defaultdict(list)
    for place, text in texts.items():
        if text in old and (old[text] != new[text] or place not in repeating):
            leaving[old[text]].append(place)
    for leader, places in leaving.items():
        groups.remove_members(clustering, text_group(leader), places)
    groups.store_members(clustering, _rows(repeating, texts, new))


def reconsider_texts(collection: Collection, clustering: Clustering, numbers: set[int]) -> None:
    """After documents leave or return: let go of the texts that have none, and queue new ones."""
    texts = documents_with(collection.pk, numbers)
    present = {texts[place] for place in clusterable_documents(collection, texts)}
    gone = numbers - present
    unknown = present - leaders_of(clustering, present).keys()
    queue_texts(clustering, unknown | sql.followers_of(clustering.pk, gone))
    for model in (TextMatch, Signature, Unmatched):
        bulk.delete_at(model, clustering.pk, gone)


def queue_texts(clustering: Clustering, texts: Iterable[int]) -> None:
    rows = [(text,) for text in sorted(texts)]
    bulk.insert(Unmatched, clustering.pk, "place", rows, bulk.or_skip(Unmatched))


def _rows(
    repeating: Mapping[int, bool], texts: Mapping[int, int], leaders: Mapping[int, int]
) -> list[MemberRow]:
    rows = []
    for place, repeats in repeating.items():
        if leader := leaders.get(texts[place]):
            role = REPEATING if repeats else LEADING if leader == texts[place] else FOLLOWING
            rows.append(groups.row_with_role(text_group(leader), role, place))
    return sorted(rows)
