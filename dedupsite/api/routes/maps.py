"""The migration map of two uploads: making, reading and correcting it."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Field, Query, Router, Schema, Status

from dedupsite.api.access import BROWSE, Bearer, caller
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.paging import Paging, slice_of
from dedupsite.api.schemas import Body, Job, Page
from dedupsite.catalog import exports, models
from dedupsite.catalog.pages import text_download

_READ = (*BROWSE, "catalog.view_upload")
_FILE = {"content": {"text/plain": {"schema": {"type": "string", "format": "binary"}}}}
router = Router(tags=["Migration maps"], auth=Bearer(*_READ))

State = Literal["doubtful", "confident", "corrected"]


class NewMap(Body):
    old: Id = Field(description="An upload's id.")
    new: Id


class MapCounts(Schema):
    doubtful: int
    confident: int
    corrected: int
    rows: int = Field(description="Old addresses: the rows of a table.")
    redirects: int = Field(description="Those in a server's file.")
    left_out: int = Field(description="Further ones, which a server cannot take.")
    hosts: dict[str, int] = Field(description="How many redirects lead to each.")


class MigrationMap(Schema):
    id: int
    old: int = Field(validation_alias="old_id")
    new: int = Field(validation_alias="new_id")
    counts: MapCounts | None = Field(description="Null until its job is done.")
    current: bool = Field(description="False until then, and if the rules have changed since.")
    job: Job | None

    @staticmethod
    def resolve_counts(found: models.MigrationMap) -> exports.MapCounts | None:
        return exports.map_counts(found)

    @staticmethod
    def resolve_current(found: models.MigrationMap) -> bool:
        return exports.map_is_current(found)


class MapPaging(Paging):
    state: State = "doubtful"


class Preview(Schema):
    url: str
    title: str
    excerpt: str


class MappedPage(Preview):
    aliases: list[str]
    state: State
    to: str | None
    confidence: float
    reason: str
    candidates: list[Preview] = Field(description="The best first.")
    corrected_by: str | None
    corrected_at: datetime | None


class MappedPages(Page):
    results: list[MappedPage]


class OldPage(Body):
    url: str = Field(description="The old page's `url`, as listed.")


class Correction(OldPage):
    to: str | None = Field(description="A URL of the new upload, or null for no redirect.")


@router.post(
    "/collections/{name}/migration-maps", response=or_error(MigrationMap, 400, 409, status=202)
)
def start_map(request: HttpRequest, name: str, body: NewMap) -> Status:
    """Queue the job, unless these two have a current map. A new map keeps the corrections."""
    uploads = collection_named(name).uploads.all()
    return Status(202, exports.start_map(numbered(uploads, body.old), numbered(uploads, body.new)))


@router.get("/migration-maps/{id}", response=or_error(MigrationMap))
def get_map(request: HttpRequest, id: Id) -> models.MigrationMap:
    return _map(id)


@router.get("/migration-maps/{id}/pages", response=or_error(MappedPages, 409))
def list_mapped_pages(request: HttpRequest, id: Id, paging: Query[MapPaging]) -> dict[str, Any]:
    """The old pages in one state, in the site's order. It gives 409 until the job is done."""
    exports.whole_counts(found := _map(id))
    pages = exports.pages_in(found, models.MappedPage.State[paging.state.upper()])
    numbers, following = slice_of([pages], paging, ("rank", "number"))
    return {"results": [*map(_described, exports.map_entries(found, numbers))], "next": following}


@router.post(
    "/migration-maps/{id}/correct",
    response=or_error(MappedPage, 400, 409),
    auth=Bearer(*_READ, "review.add_decision"),
)
def correct_map(request: HttpRequest, id: Id, body: Correction) -> dict[str, Any]:
    """It gives 422 for a target that is not a page of the new upload, or that redirects."""
    key = exports.url_key(body.url)
    return _described(exports.correct_move(_map(id), key, body.to, caller(request)))


@router.post(
    "/migration-maps/{id}/undo",
    response=or_error(MappedPage, 400, 409),
    auth=Bearer(*_READ, "review.change_decision"),
)
def undo_map_correction(request: HttpRequest, id: Id, body: OldPage) -> dict[str, Any]:
    return _described(exports.undo_correction(_map(id), exports.url_key(body.url)))


@router.get(
    "/migration-maps/{id}/file",
    response=or_error(None, 409),
    openapi_extra={"responses": {200: _FILE}},
)
def download_map(
    request: HttpRequest,
    id: Id,
    format: Literal[exports.MAP_DOWNLOADS] = "jsonl",  # type: ignore[valid-type]
) -> StreamingHttpResponse:
    """With the corrections. It gives 409 until the job is done."""
    return text_download(*exports.map_file(_map(id), format))


def _described(entry: exports.MapEntry) -> dict[str, Any]:
    move, correction = entry.move, entry.correction
    return move.page._asdict() | {
        "aliases": [address.url for address in move.addresses[1:]],
        "state": entry.state.name.lower(),
        "to": move.to,
        "confidence": move.confidence,
        "reason": move.reason,
        "candidates": [candidate._asdict() for candidate in move.candidates],
        "corrected_by": correction.user.username if correction and correction.user else None,
        "corrected_at": correction and correction.made_at,
    }


def _map(pk: int) -> models.MigrationMap:
    live = models.MigrationMap.objects.filter(new__collection__name_digest__isnull=False)
    return numbered(live, pk)
