"""Steering a request queue."""

from collections.abc import Callable

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from dedupsite.frontier.queues import Queue
from dedupsite.frontier.store import QueueError
from dedupsite.jobs.models import CrawlQueue
from dedupsite.jobs.monitoring.crawl_queues import PATIENCE
from dedupsite.jobs.queue_errors import explained
from dedupsite.language.wording import translate

may_control_queues = permission_required("jobs.control_crawlqueue", raise_exception=True)


@may_control_queues
@require_POST
def pause(request: HttpRequest, pk: int) -> HttpResponse:
    return _do(request, pk, Queue.pause)


@may_control_queues
@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    return _do(request, pk, Queue.resume)


@may_control_queues
@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    def work(queue: Queue) -> None:
        count = queue.retry_dead()
        said = ngettext("%d item is waiting again.", "%d items are waiting again.", count)
        messages.success(request, said % count)

    return _do(request, pk, work)


@may_control_queues
def purge(request: HttpRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        return _do(request, pk, lambda queue: queue.purge(seen="seen" in request.POST))
    context = {"title": _("Purge this queue?"), "queue": get_object_or_404(CrawlQueue, pk=pk)}
    return TemplateResponse(request, "jobs/purge.html", admin.site.each_context(request) | context)


def _do(request: HttpRequest, pk: int, work: Callable[[Queue], None]) -> HttpResponse:
    try:
        with get_object_or_404(CrawlQueue, pk=pk).open(PATIENCE) as queue:
            work(queue)
    except (QueueError, ValueError) as error:
        messages.error(request, unusable(error))
    return redirect("admin:jobs_job_queues")


def unusable(error: Exception) -> str:
    return _("The queue cannot be used: %s") % translate(explained(error))
