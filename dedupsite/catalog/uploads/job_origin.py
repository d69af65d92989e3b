"""What the jobs app asks about an upload's job."""

from django.urls import reverse
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Upload
from dedupsite.jobs.kinds import Cure, Origin
from dedupsite.jobs.models import Job

_SHORT_BYTES = 256 * 1024


def origin(job: Job) -> Origin:
    uploads = Upload.objects.live().select_related("collection", "job")
    if not (upload := uploads.filter(pk=job.arguments.get("upload_id")).first()):
        return Origin(outdated=True)
    outdated, cure = upload.job_id != job.pk, None
    if upload.misread and not outdated:
        page = reverse("admin:catalog_upload_reading", args=[upload.pk])
        cure = Cure(_("Correct the reading"), page, "catalog.change_upload")
    asks = upload.has_question and not outdated
    return Origin(upload.collection.name, upload.get_absolute_url(), cure, outdated, asks)


def is_short(job: Job) -> bool:
    return Upload.objects.filter(job=job, size__lte=_SHORT_BYTES).exists()
