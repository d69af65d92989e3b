"""A collection's URLs and duplicates, in the order in which they came."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from dedupsite.api.access import BROWSE, Bearer
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.paging import Paging, slice_of
from dedupsite.api.schemas import Page
from dedupsite.catalog import models
from dedupsite.catalog.entries import Entry, entries_at
from dedupsite.catalog.paging import within_upload

router = Router(tags=["URLs"], auth=Bearer(*BROWSE))


class RecordPaging(Paging):
    upload: Id | None = Field(None, description="Only the records of this upload.")


class Record(Schema):
    id: int = Field(validation_alias="place", description="Its rank in the collection's order.")
    url: str = Field(
        validation_alias="text", description="As written. Empty for a document without one."
    )
    method: str = Field(validation_alias="detail.method")
    upload: int = Field(validation_alias="upload.pk")
    line: int


class Url(Record):
    canonical: str = Field(validation_alias="outcome.canonical")
    duplicates: int
    kept: bool = Field(description="False if a decision dropped it.")

    @staticmethod
    def resolve_kept(entry: Entry) -> bool:
        return not entry.dropped_by


class Duplicate(Record):
    canonical: str = Field(validation_alias="outcome.canonical")
    first: Record = Field(description="The record that it repeats.")
    reason: str

    @staticmethod
    def resolve_reason(entry: Entry) -> str:
        return ", ".join(entry.outcome.reasons)


class Urls(Page):
    results: list[Url]


class Duplicates(Page):
    results: list[Duplicate]


@router.get("/collections/{name}/urls", response=or_error(Urls))
def list_urls(request: HttpRequest, name: str, paging: Query[RecordPaging]) -> dict[str, Any]:
    """Each distinct URL, as it was first written."""
    entries, following = _entries(models.Url, name, paging)
    return {"results": entries, "next": following}


@router.get("/collections/{name}/duplicates", response=or_error(Duplicates))
def list_duplicates(request: HttpRequest, name: str, paging: Query[RecordPaging]) -> dict[str, Any]:
    entries, following = _entries(models.Duplicate, name, paging)
    # A removal can make a duplicate the first between two queries.
    return {"results": [entry for entry in entries if entry.first], "next": following}


def _entries(
    model: type[models.Url | models.Duplicate], name: str, paging: RecordPaging
) -> tuple[list[Entry], str | None]:
    collection = collection_named(name)
    parts: list[Any] = [model.objects.filter(keyspace=collection.keyspace_id)]
    if paging.upload:
        parts = within_upload(parts[0], numbered(collection.uploads.all(), paging.upload))
    places, following = slice_of(parts, paging)
    return entries_at(collection, places), following
