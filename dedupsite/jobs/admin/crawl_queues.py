from typing import Any
from urllib.parse import parse_qs

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from dedupsite.frontier import QueueError
from dedupsite.jobs.models import CrawlQueue
from dedupsite.jobs.monitoring.crawl_queues import PATIENCE
from dedupsite.jobs.submissions import once
from dedupsite.jobs.views.crawl_queues import unusable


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
            queue = CrawlQueue(name=name, url=url)
            try:
                queue.open(PATIENCE).close()
            except (QueueError, ValueError) as error:
                raise forms.ValidationError(unusable(error)) from None
            others = CrawlQueue.objects.filter(name=name).exclude(pk=self.instance.pk)
            if any(other.identity == queue.identity for other in others):
                raise forms.ValidationError(_("That queue is registered already."))
            self.instance.url = url


@admin.register(CrawlQueue)
class CrawlQueueAdmin(admin.ModelAdmin):
    form = CrawlQueueForm
    list_display = ("name", "where")
    readonly_fields = ("where",)
    ordering = ("name", "pk")
    actions = None
    delete_confirmation_template = "jobs/delete_queue.html"

    def get_fields(self, request: HttpRequest, obj: CrawlQueue | None = None) -> Any:
        if obj is None:
            return ("name", "new_url")
        return ("name", "where", *["new_url"] * self.has_change_permission(request, obj))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return once(super().add_view)(request, *args, **kwargs)

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        view = sensitive_post_parameters("new_url")(super().changeform_view)
        return view(request, *args, **kwargs)

    @admin.display(description=_("address"))
    def where(self, queue: CrawlQueue) -> str:
        return queue.address
