"""Creating collections, and their totals."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError

from dedupsite.api.access import Bearer
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import collection_named
from dedupsite.api.paging import Paging, slice_of
from dedupsite.api.schemas import Body, Page, Purpose
from dedupsite.catalog import models
from dedupsite.catalog.collections import get_or_create_collection, validate_name

router = Router(tags=["Collections"])


class NewCollection(Body):
    name: str = Field(examples=["news"])
    purpose: Purpose = "pages"


class Collection(Schema):
    name: str
    purpose: Purpose
    created_at: datetime
    records: int = Field(description="new + duplicate + rejected")
    new: int
    duplicate: int
    rejected: int
    forgotten: int
    dropped: int
    kept: int = Field(description="new - forgotten - dropped")
    documents: int


class Collections(Page):
    results: list[Collection]


@router.get("/collections", auth=Bearer("catalog.view_collection"), response=or_error(Collections))
def list_collections(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    """The oldest comes first."""
    live = models.Collection.objects.live()
    ids, following = slice_of([live], paging, ("id",))
    return {"results": live.filter(pk__in=ids).with_totals().order_by("pk"), "next": following}


@router.post(
    "/collections",
    auth=Bearer("catalog.add_collection"),
    response=or_error(Collection, 400, 409, status=201),
)
def create_collection(request: HttpRequest, body: NewCollection) -> Status:
    """It has the default rules. A name that is taken gives 409."""
    validate_name(body.name)
    if models.Collection.objects.named(body.name).exists():
        raise HttpError(409, f"there is a collection {body.name!r} already")
    get_or_create_collection(body.name, purpose=body.purpose)
    return Status(201, collection_named(body.name, with_totals=True))


@router.get(
    "/collections/{name}", auth=Bearer("catalog.view_collection"), response=or_error(Collection)
)
def get_collection(request: HttpRequest, name: str) -> models.Collection:
    return collection_named(name, with_totals=True)
