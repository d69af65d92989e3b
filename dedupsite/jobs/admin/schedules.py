from typing import Any, cast
from zoneinfo import ZoneInfo

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dedupsite.jobs.models import Schedule
from dedupsite.jobs.schedules.forms import OWN_FIELDS, schedule_form, task_fields
from dedupsite.jobs.schedules.registry import REGISTRY
from dedupsite.jobs.schedules.runs import plan, results_of
from dedupsite.jobs.submissions import once
from dedupsite.language.wording import translate


@admin.register(Schedule)
class ScheduleAdmin(admin.ModelAdmin):
    list_display: Any = ("name", "does", "cron", "next_run", "last_result")
    list_select_related = ("job",)
    ordering = ("name",)
    actions = None
    change_list_template = "jobs/schedules.html"

    def get_list_display(self, request: HttpRequest) -> Any:
        return (*self.list_display, *["run_button"] * self.has_change_permission(request))

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **_: Any
    ) -> Any:
        return schedule_form(cast(User, request.user))

    def get_fieldsets(self, request: HttpRequest, obj: Schedule | None = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            return [
                (None, {"fields": ["name", "does", *OWN_FIELDS[2:], "next_run", "last_result"]})
            ]
        own = [*OWN_FIELDS, *(["next_run", "last_result"] if obj else [])]
        return [
            (None, {"fields": own}),
            *((task.label, {"fields": [*task_fields(n)]}) for n, task in REGISTRY.ranked().items()),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Schedule | None = None) -> Any:
        return ("does", "next_run", "last_result")

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return once(super().add_view)(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Schedule, form: Any, change: bool) -> None:
        # Not the whole row: a run may have started since it was read.
        obj.save(update_fields=[*OWN_FIELDS, "chores"] if change else None)
        if not change or {"cron", "time_zone", "enabled"} & {*form.changed_data}:
            plan(obj, timezone.now())
        for name, options in obj.chores.items():
            if prepare := REGISTRY.tasks[name].prepare:
                result = prepare(**options)
                level = messages.WARNING if result.problem else messages.INFO
                messages.add_message(request, level, translate(result.message))

    @admin.display(description=_("does"))
    def does(self, schedule: Schedule) -> str:
        context = {
            "collection": REGISTRY.collections().get(schedule.collection_id or 0),
            "chores": [
                (task.label, task.shown(schedule.chores[name]))
                for name, task in REGISTRY.ranked().items()
                if name in schedule.chores
            ],
        }
        return render_to_string("jobs/tasks.html", context)

    @admin.display(description=_("next run"), ordering="next_run_at")
    def next_run(self, schedule: Schedule) -> str:
        if not (schedule.enabled and schedule.next_run_at):
            return str(_("Switched off"))
        local = schedule.next_run_at.astimezone(ZoneInfo(schedule.time_zone))
        return f"{local:%Y-%m-%d %H:%M} {schedule.time_zone}"

    @admin.display(description=_("last result"))
    def last_result(self, schedule: Schedule) -> str:
        job = schedule.job
        return render_to_string("jobs/result.html", {"job": job, "said": job and results_of(job)})

    @admin.display(description="")
    def run_button(self, schedule: Schedule) -> str:
        return render_to_string("jobs/run_button.html", {"schedule": schedule})
