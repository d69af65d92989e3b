from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from dedupsite.jobs import control
from dedupsite.jobs.models import Job
from dedupsite.language.wording import translate
from filters.urls.spelling import mask_credentials


@admin.register(Job)
class JobAdmin(admin.ModelAdmin):
    list_display = ("id", "work", "about", "state", "progress", "attempts", "says")
    list_filter = ("state",)
    fields = (*list_display[1:], "seconds", "created_at", "finished_at")
    actions = ("cancel", "retry")
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Job | None = None) -> bool:
        return False

    def has_control_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("jobs.change_job")

    @admin.display(description=_("kind"), ordering="kind")
    def work(self, job: Job) -> str:
        return translate(job.kind)

    @admin.display(description=_("subject"), ordering="subject")
    def about(self, job: Job) -> str:
        return mask_credentials(job.subject)

    @admin.display(description=_("message"), ordering="message")
    def says(self, job: Job) -> str:
        return mask_credentials(" ".join(map(translate, [*job.results, job.message])).strip())

    @admin.display(description=_("progress"))
    def progress(self, job: Job) -> str:
        return f"{job.percent}%"

    @admin.action(description=_("Cancel the selected jobs"), permissions=["control"])
    def cancel(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        count = sum(map(control.cancel, jobs))
        self.message_user(
            request, ngettext("%d job cancelled.", "%d jobs cancelled.", count) % count
        )

    @admin.action(description=_("Retry the selected jobs"), permissions=["control"])
    def retry(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        count = sum(map(control.retry, jobs))
        self.message_user(request, ngettext("%d job queued.", "%d jobs queued.", count) % count)
