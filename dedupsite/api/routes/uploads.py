"""Uploading files, and following the jobs that import them."""

from datetime import datetime

from django.conf import settings
from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from dedupsite.api.access import Bearer, caller
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.schemas import Job, api_wording
from dedupsite.catalog import models
from dedupsite.catalog.uploads import add_upload, check_file
from dedupsite.jobs import models as jobs
from dedupsite.readers import InputError, ReadOptions
from dedupsite.readers.formats import FORMATS

router = Router(tags=["Uploads"])


class Reading(Schema):
    format: str = Field("", max_length=20, description=f"One of {', '.join(FORMATS)}.")
    encoding: str = Field("", max_length=40)
    column: str = Field("", max_length=1000, description="A header, a number or a dotted path.")
    base: str = Field("", max_length=32_768, description="For relative URLs.")


class Upload(Schema):
    id: int
    collection: str
    name: str
    created_at: datetime
    finished_at: datetime | None = Field(description="Set once every record is stored.")
    records: int
    new: int
    duplicate: int
    rejected: int
    warnings: list[str]
    job: Job | None

    @staticmethod
    def resolve_collection(upload: models.Upload) -> str:
        return upload.collection.name

    @staticmethod
    def resolve_warnings(upload: models.Upload) -> list[str]:
        return list(map(api_wording, upload.warnings))


@router.post(
    "/collections/{name}/uploads",
    auth=Bearer("catalog.add_upload"),
    response=or_error(Upload, 400, 413, 507, status=202),
)
def upload_file(
    request: HttpRequest, name: str, file: File[UploadedFile], reading: Form[Reading]
) -> Status:
    """Store the file and queue its import. What is not said about it is worked out from it."""
    collection = collection_named(name)
    options = ReadOptions(**{field: value or None for field, value in reading.dict().items()})
    try:
        check_file(file, options)
    except InputError as error:
        too_large = (file.size or 0) > settings.MAX_UPLOAD_BYTES
        raise HttpError(413 if too_large else 422, api_wording(error)) from None
    upload = add_upload(collection, file, file.name or "", options=options, user=caller(request))
    return Status(202, upload)


@router.get("/uploads/{id}", auth=Bearer("catalog.view_upload"), response=or_error(Upload))
def get_upload(request: HttpRequest, id: Id) -> models.Upload:
    """Its totals so far, and its job."""
    return numbered(models.Upload.objects.live().select_related("collection", "job"), id)


@router.get("/jobs/{id}", auth=Bearer("jobs.view_job"), response=or_error(Job))
def get_job(request: HttpRequest, id: Id) -> jobs.Job:
    return numbered(jobs.Job.objects.all(), id)
