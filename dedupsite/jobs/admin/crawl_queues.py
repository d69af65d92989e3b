from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from dedupsite.frontier import QueueError
from dedupsite.frontier.queues import Queue
from dedupsite.jobs.models import CrawlQueue
from dedupsite.jobs.monitoring.crawl_queues import PATIENCE

may_control = permission_required("jobs.control_crawlqueue", raise_exception=True)


class CrawlQueueForm(forms.ModelForm):
    name = forms.CharField(
        label=_("Name"), max_length=100, help_text=_("For Scrapy, the spider's name.")
    )
    # Not the model's field, whose value the admin would put on the page.
    new_url = forms.CharField(
        label=_("URL"),
        max_length=2000,
        widget=forms.PasswordInput({"class": "vTextField", "autocomplete": "new-password"}),
        help_text=_(
            "Such as redis://:password@host:6379/0 or disk:///var/crawl. "
            "Its password is never shown again."
        ),
    )

    class Meta:
        model = CrawlQueue
        fields = ("name",)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.instance.pk and "new_url" in self.fields:
            self.fields["new_url"].required = False
            self.fields["new_url"].help_text = _("Leave it empty to keep the URL.")

    def clean_new_url(self) -> str:
        url: str = self.cleaned_data["new_url"] or self.instance.url
        if url.lower().startswith("memory:"):
            raise forms.ValidationError(_("A queue in memory cannot be shared with a crawler."))
        if url.lower().startswith("disk://") and url[7:8] != "/":
            raise forms.ValidationError(_("The path must be absolute, as in disk:///var/crawl."))
        if "name" in parse_qs(url.partition("?")[2]):
            raise forms.ValidationError(_("Give the name in its own field, and not in the URL."))
        return url

    def clean(self) -> None:
        if not self.errors:
            name, url = self.cleaned_data["name"], self.cleaned_data["new_url"]
            try:
                CrawlQueue(name=name, url=url).open(PATIENCE).close()
            except (QueueError, ValueError) as error:
                raise forms.ValidationError(_unusable(error)) from None
            self.instance.url = url


@admin.register(CrawlQueue)
class CrawlQueueAdmin(admin.ModelAdmin):
    form = CrawlQueueForm
    list_display = ("name", "where")
    readonly_fields = ("where",)
    ordering = ("name", "pk")
    actions = None

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(
                f"<int:pk>/{view.__name__}/",
                self.admin_site.admin_view(may_control(view)),
                name=f"jobs_crawlqueue_{view.__name__}",
            )
            for view in (pause, resume, retry, purge)
        ]
        return own + super().get_urls()

    def get_fields(self, request: HttpRequest, obj: CrawlQueue | None = None) -> Any:
        if obj is None:
            return ("name", "new_url")
        return ("name", "where", *["new_url"] * self.has_change_permission(request, obj))

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        view = sensitive_post_parameters("new_url")(super().changeform_view)
        return view(request, *args, **kwargs)

    @admin.display(description=_("address"))
    def where(self, queue: CrawlQueue) -> str:
        return queue.address


@require_POST
def pause(request: HttpRequest, pk: int) -> HttpResponse:
    return _do(request, pk, Queue.pause)


@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    return _do(request, pk, Queue.resume)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    def work(queue: Queue) -> None:
        count = queue.retry_dead()
        said = ngettext("%d item is waiting again.", "%d items are waiting again.", count)
        messages.success(request, said % count)

    return _do(request, pk, work)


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
        messages.error(request, _unusable(error))
    return redirect("admin:jobs_job_queues")


def _unusable(error: Exception) -> str:
    return gettext("The queue cannot be used: %s") % error
