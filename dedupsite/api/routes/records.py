"""A collection's URLs and duplicates, in the order in which they came."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from dedupsite.api import schemas
from dedupsite.api.access import BROWSE, Bearer
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.paging import Paging, cursor_in, slice_of, warning_of
from dedupsite.api.schemas import ListPage
from dedupsite.catalog import models
from dedupsite.catalog.exports import job_ahead
from dedupsite.catalog.records import Entry, Selection, entries_at

router = Router(tags=["URLs"], auth=Bearer(*BROWSE))

SEARCH_SECONDS = 1.0


class RecordPaging(Paging, schemas.Selection):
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
    url: str = Field(
        validation_alias="listed.text", description="In its best spelling, as written."
    )
    canonical: str = Field(validation_alias="outcome.canonical")
    duplicates: int
    kind: schemas.PageKind | None = Field(description="That of its page, if it is known.")
    kept: bool = Field(description="Whether it is on the clean list.")
    reason: str | None = Field(description="If it is not, why.")
    stand_in: int | None = Field(
        validation_alias="stand_in_url",
        description="The id of the kept URL that stands for it, if any.",
    )

    @staticmethod
    def resolve_kind(entry: Entry) -> str | None:
        return entry.kind or None

    @staticmethod
    def resolve_kept(entry: Entry) -> bool:
        return not entry.dropped

    @staticmethod
    def resolve_reason(entry: Entry) -> str | None:
        return entry.why_dropped or None


class Duplicate(Record):
    canonical: str = Field(validation_alias="outcome.canonical")
    first: Record = Field(description="The record that it repeats.")
    reason: str

    @staticmethod
    def resolve_reason(entry: Entry) -> str:
        return ", ".join(entry.outcome.reasons)


class Urls(ListPage):
    results: list[Url]


class Duplicates(ListPage):
    results: list[Duplicate]


@router.get("/collections/{name}/urls", response=or_error(Urls), exclude_unset=True)
def list_urls(request: HttpRequest, name: str, paging: Query[RecordPaging]) -> dict[str, Any]:
    """Each distinct URL. Those that are `kept` are the clean list."""
    return _page(models.Url, name, paging)


@router.get("/collections/{name}/duplicates", response=or_error(Duplicates), exclude_unset=True)
def list_duplicates(request: HttpRequest, name: str, paging: Query[RecordPaging]) -> dict[str, Any]:
    page = _page(models.Duplicate, name, paging)
    # A removal can make a duplicate the first between two queries.
    return page | {"results": [entry for entry in page["results"] if entry.first]}


def _page(
    model: type[models.Url | models.Duplicate], name: str, paging: RecordPaging
) -> dict[str, Any]:
    collection = collection_named(name)
    upload = numbered(collection.uploads.all(), paging.upload) if paging.upload else None
    job = job_ahead(collection, upload, decided=model is models.Url or bool(paging.kind))
    warning = warning_of(job, collection, upload)
    if selection := Selection(collection, paging.dict()):
        found = selection.find(
            (cursor_in(paging, 1) or (0,))[0],
            paging.limit,
            SEARCH_SECONDS,
            upload,
            model is models.Duplicate,
        )
        if found.reached and len(found.places) < paging.limit:
            warning = {"warning": "the search is not finished; `next` goes on with it"} | warning
        elif not (found.places or paging.cursor):
            warning = {"warning": "the scope matches nothing"} | warning
        following = str(found.reached) if found.reached else None
        return {"results": entries_at(collection, found.places), "next": following} | warning
    rows = model.objects.filter(keyspace=collection.keyspace_id)
    places, following = slice_of(upload.narrowed(rows) if upload else [rows], paging)
    return {"results": entries_at(collection, places), "next": following} | warning
