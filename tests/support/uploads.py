"""Puts lists into collections, and reads back what was stored."""

from django.core.files.base import ContentFile

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.records.stream import all_entries, kept_urls
from dedupsite.catalog.uploads.accept import add_upload
from dedupsite.jobs.control import cancel
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.workers.runner import run_all
from dedupsite.readers import ReadOptions


def numbered(count, start=0):
    return [f"https://h{n % 7}.example.com/page/{n}" for n in range(start, start + count)]


def queued(content, collection="c", name="list.txt", rules=None, **options):
    if not isinstance(content, bytes):
        content = "".join(f"{line}\n" for line in content).encode()
    target = get_or_create_collection(collection, rules)
    return add_upload(target, ContentFile(content), name, options=ReadOptions(**options))


def fresh(upload):
    return Upload.objects.get(pk=upload.pk)


def imported(content, collection="c", name="list.txt", **options):
    upload = queued(content, collection, name, **options)
    run_job(upload.job_id)
    return fresh(upload)


def analyze():
    """Bring the clean lists up to date. The clustering runs that follow stay queued."""
    run_all("analyze")


def analyzed(content, collection="c", name="list.txt", **options):
    upload = imported(content, collection, name, **options)
    analyze()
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


def current(name="c"):
    return Collection.objects.with_totals().named(name).get()
