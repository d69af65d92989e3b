"""The queue states page, and django-rq's own pages behind a permission."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.jobs import control
from dedupsite.jobs.models import Job, Schedule, State
from dedupsite.jobs.monitoring.crawl_queues import queue_views
from dedupsite.jobs.monitoring.history import last_hour
from dedupsite.jobs.monitoring.rows import job_rows
from dedupsite.jobs.monitoring.states import queue_states
from dedupsite.jobs.schedules.runs import run_now
from dedupsite.jobs.submissions import once

may_control_jobs = permission_required("jobs.change_job", raise_exception=True)


@permission_required("jobs.view_job", raise_exception=True)
def queues(request: HttpRequest) -> HttpResponse:
    states = queue_states()
    depth, rate = last_hour()
    seen = queue_views() if request.user.has_perm("jobs.view_crawlqueue") else []
    unusable = _("The request queue “%s” cannot be used.")
    states.problems += [unusable % view.queue.name for view in seen if view.error]
    evicting = _("The Redis of “%s” drops items when it is full. Set maxmemory-policy noeviction.")
    states.problems += [evicting % view.queue.name for view in seen if view.evicts]
    context = {
        "title": _("Queues"),
        "states": states,
        "counts": [(state, states.counts[state]) for state in State],
        "queues": seen,
        "with_redis": bool(settings.REDIS_URL),
        "charts": [(_("Waiting jobs"), depth), (_("Records stored a second"), rate)],
        "rows": job_rows(states.failures),
    }
    return TemplateResponse(request, "jobs/queues.html", admin.site.each_context(request) | context)


@require_POST
@may_control_jobs
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    if not control.cancel(get_object_or_404(Job, pk=pk)):
        messages.warning(request, _("That job has ended, or is of a kind that must finish."))
    return redirect("admin:jobs_job_queues")


@require_POST
@may_control_jobs
@once
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    if not control.retry(get_object_or_404(Job, pk=pk)):
        messages.warning(request, _("Only a failed or cancelled job can be retried."))
    return redirect("admin:jobs_job_queues")


@require_POST
@may_control_jobs
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    if not control.dismiss(get_object_or_404(Job, pk=pk)):
        messages.warning(request, _("Only a failed job can be dismissed."))
    return redirect("admin:jobs_job_queues")


@require_POST
@permission_required("jobs.change_schedule", raise_exception=True)
@once
def run_schedule(request: HttpRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(Schedule, pk=pk)
    if run_now(pk):
        messages.success(request, _("“%s” has been started.") % schedule)
    else:
        messages.warning(request, _("“%s” is running already.") % schedule)
    return redirect("admin:jobs_schedule_changelist")


def rq_routes() -> tuple[list[URLPattern], str]:
    """By themselves, these pages let any staff user empty a queue, and crash without Redis."""
    from django_rq.stats_views import stats_json
    from django_rq.urls import get_admin_urlpatterns
    from redis import RedisError

    def guarded(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
        @admin.site.admin_view
        @permission_required("jobs.manage_rq", raise_exception=True)
        @wraps(view)
        def page(request: HttpRequest, **arguments: Any) -> HttpResponse:
            try:
                if settings.REDIS_URL and not arguments.get("queue_index"):
                    return (_worker_page if "key" in arguments else view)(request, **arguments)
            except RedisError:
                messages.error(request, _("RQ's pages need Redis, which cannot be reached."))
            return redirect("admin:jobs_job_queues")

        return page

    figures = path("stats.json", guarded(stats_json), name="home_json")
    return [figures, *get_admin_urlpatterns(view_wrapper=guarded)], "django_rq"


def _worker_page(request: HttpRequest, queue_index: int, key: str) -> HttpResponse:
    """Its own breadcrumb gives the worker's name for its key, and a worker may have gone."""
    from django_rq import get_connection, views
    from rq import Worker

    prefix = Worker.redis_worker_namespace_prefix
    key = prefix + key.removeprefix(prefix)
    if get_connection("dedupsite").exists(key):
        return views.worker_details(request, queue_index, key)
    messages.warning(request, _("That worker has stopped."))
    return redirect("admin:jobs_job_queues")
