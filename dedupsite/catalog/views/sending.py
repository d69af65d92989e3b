"""The page on which a collection, or one upload of it, is sent to a request queue."""

from django import forms
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from dedupsite.catalog.exports.readiness import NotReady
from dedupsite.catalog.exports.send import send_fields, start_sending
from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.pages import live_collection, live_upload, render_page, say_why_not
from dedupsite.jobs.models import CrawlQueue
from dedupsite.jobs.submissions import once

may_send = permission_required(
    ["catalog.view_record", "jobs.control_crawlqueue"], raise_exception=True
)


@may_send
@once
def send_collection(request: HttpRequest, pk: int) -> HttpResponse:
    return _page(request, live_collection(pk), None)


@may_send
@once
def send_upload(request: HttpRequest, pk: int) -> HttpResponse:
    upload = live_upload(pk)
    if upload.job and upload.in_progress:
        say_why_not(request, NotReady(upload.job))
        return redirect(upload)
    return _page(request, upload.collection, upload)


def _page(request: HttpRequest, collection: Collection, upload: Upload | None) -> HttpResponse:
    queues = list(CrawlQueue.objects.values_list("pk", flat=True))
    form = forms.Form(
        request.POST or None, initial={"queue": queues[0]} if len(queues) == 1 else {}
    )
    form.fields = send_fields()
    if form.is_valid():
        start_sending(collection, upload, **form.cleaned_data)
        return redirect("admin:jobs_job_queues")
    return render_page(
        request,
        "send",
        title=_("Send to queue"),
        collection=collection,
        upload=upload,
        form=form,
        any_queue=bool(queues),
    )
