"""Puts lists into collections, and reads back what was stored."""

from django.core.files.base import ContentFile

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.exports import all_entries, kept_urls
from dedupsite.catalog.intake import add_upload
from dedupsite.catalog.models import Upload
from dedupsite.jobs.control import cancel
from dedupsite.jobs.execution import run_job


def numbered(count, start=0):
    return [f"https://h{n % 7}.example.com/page/{n}" for n in range(start, start + count)]


def queued(content, collection="c", name="list.txt"):
    if not isinstance(content, bytes):
        content = "".join(f"{line}\n" for line in content).encode()
    return add_upload(get_or_create_collection(collection), ContentFile(content), name)


def fresh(upload):
    return Upload.objects.get(pk=upload.pk)


def imported(content, collection="c", name="list.txt"):
    upload = queued(content, collection, name)
    run_job(upload.job_id)
    return fresh(upload)


def stopped_after_one_step(content, collection="c", name="partial.txt"):
    upload = queued(content, collection, name)
    run_job(upload.job_id, after_step=cancel)
    return fresh(upload)


def counts(upload):
    return upload.new, upload.duplicate, upload.rejected


def kept(collection, upload=None):
    return "".join(kept_urls(collection, upload)).splitlines()


def outcomes(collection, upload=None):
    return [entry.outcome for entry in all_entries(collection, upload)]
