"""Starting an export, following it, and fetching its file."""

from datetime import datetime
from typing import Literal

from django.http import FileResponse, HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.errors import HttpError

from dedupsite.api import schemas
from dedupsite.api.access import BROWSE, Bearer, caller
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.schemas import Body, Job
from dedupsite.catalog import exports, models
from dedupsite.catalog.export_kinds import WHAT, format_for
from dedupsite.catalog.exports import is_partial, opened_file, table_of
from dedupsite.catalog.records import Selection
from dedupsite.writers import FORMATS

router = Router(tags=["Exports"], auth=Bearer(*BROWSE))

_FILE = {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}


class NewExport(Body, schemas.Selection):
    what: Literal[tuple(WHAT)] = "kept"  # type: ignore[valid-type]
    format: Literal[tuple(FORMATS)] | None = None  # type: ignore[valid-type]
    upload: Id | None = Field(None, description="Only the records of this upload.")


class Export(Schema):
    id: int
    name: str
    created_at: datetime
    ready: bool = Field(description="Whether the file can be fetched.")
    partial: bool = Field(description="It lacks the rest of an upload that stopped midway.")
    note: str = Field(description="If it is ready and has nothing to report, why.")
    summary: str = Field(description="What a sitemap holds, and what it leaves out.")
    size: int
    job: Job | None

    @staticmethod
    def resolve_ready(export: models.Export) -> bool:
        return bool(export.file)

    @staticmethod
    def resolve_partial(export: models.Export) -> bool:
        return is_partial(export)


@router.post("/collections/{name}/exports", response=or_error(Export, 400, 409, status=202))
def start_export(request: HttpRequest, name: str, body: NewExport) -> Status:
    """Queue the job that writes the file. It waits for imports and decisions that are under way."""
    collection = collection_named(name)
    upload = numbered(collection.uploads.all(), body.upload) if body.upload else None
    table = table_of(
        collection, upload, body.what, Selection(collection, body.model_dump()).to_json()
    )
    return Status(
        202, exports.start_export(table, format_for(body.what, body.format), caller(request))
    )


@router.get("/exports/{id}", response=or_error(Export))
def get_export(request: HttpRequest, id: Id) -> models.Export:
    return _export(id)


@router.get(
    "/exports/{id}/file", response=or_error(None, 409), openapi_extra={"responses": {200: _FILE}}
)
def download_export(request: HttpRequest, id: Id) -> FileResponse:
    """It gives 409 until the export is ready."""
    export = _export(id)
    if not export.file:
        job = export.job
        cause = ": ".join(filter(None, [job.state, job.message])) if job else "gone"
        raise HttpError(409, f"the export has no file; its job is {cause}")
    if file := opened_file(export):
        return FileResponse(file, as_attachment=True, filename=export.name)
    raise HttpError(404, "the export's file is no longer in the file storage")


def _export(pk: int) -> models.Export:
    return numbered(models.Export.objects.filter(collection__name_digest__isnull=False), pk)
