"""Lists that go forward by cursor. Unlike the site's pages, they end rather than start over."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet
from ninja import Field, Schema
from ninja.errors import HttpError

from dedupsite.catalog.exports import NotReady, partial_uploads, unjudged_sites
from dedupsite.catalog.models import Collection, Upload
from dedupsite.db.cursors import Key, Source, cursor_of, key_of, source_of
from dedupsite.jobs.models import Job


class Paging(Schema):
    cursor: str | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


class Slice(NamedTuple):
    ids: list[int]
    next: str | None


def slice_of(
    parts: Sequence[QuerySet[Any]],
    paging: Paging,
    fields: Sequence[str] = ("place",),
    descending: bool = False,
) -> Slice:
    """`parts` follow each other in the order of `fields`: integers, of which the last is unique."""
    return slice_from(source_of(parts, fields, descending), paging, len(fields))


def cursor_in(paging: Paging, key_length: int) -> Key | None:
    after = key_of(paging.cursor, key_length)
    if after is None and paging.cursor is not None:
        raise HttpError(422, "cursor: it is not from this list")
    return after


def slice_from(source: Source, paging: Paging, key_length: int) -> Slice:
    after, limit = cursor_in(paging, key_length), paging.limit
    keys = source(after, False, limit + 1)
    following = cursor_of(keys[limit - 1]) if len(keys) > limit else None
    return Slice([key[-1] for key in keys[:limit]], following)


def warning_of(job: Job | None, collection: Collection, upload: Upload | None) -> dict[str, str]:
    """Return a page's `warning`, if a job is still working on its list or that is not whole."""
    if job:
        return {"warning": str(NotReady(job))}
    if partial := partial_uploads(collection, upload):
        return {"warning": f"the list is not whole: upload {partial[0].pk} stopped midway"}
    if unjudged := unjudged_sites(collection):
        return {"warning": f"the list is not whole: {unjudged}"}
    return {}
