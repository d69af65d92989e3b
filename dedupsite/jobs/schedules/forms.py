"""A schedule's form, which has a part for each registered task."""

from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dedupsite.jobs.models import Schedule
from dedupsite.jobs.schedules.cron import next_run
from dedupsite.jobs.schedules.registry import REGISTRY

OWN_FIELDS = ("name", "collection_id", "cron", "time_zone", "enabled")


def task_fields(name: str) -> dict[str, forms.Field]:
    """Return the task's tick box, and its options, which are required only once it is ticked."""
    fields: dict[str, forms.Field] = {name: forms.BooleanField(label=_("Do this"), required=False)}
    for option, field in REGISTRY.tasks[name].options().items():
        field.required = False
        fields[f"{name}-{option}"] = field
    return fields


def schedule_form(user: User) -> type["_ScheduleForm"]:
    fields = {key: field for name in REGISTRY.tasks for key, field in task_fields(name).items()}
    return type("ScheduleForm", (_ScheduleForm,), fields | {"user": user})


class _ScheduleForm(forms.ModelForm):
    user: User

    collection_id = forms.TypedChoiceField(
        label=_("Collection"),
        choices=lambda: [("", "—"), *REGISTRY.collections().items()],
        coerce=int,
        empty_value=None,
        required=False,
    )
    cron = forms.CharField(
        label=_("Cron expression"),
        max_length=200,
        initial="0 3 * * *",
        help_text=_(
            "Minute, hour, day, month and weekday. 0 3 * * * is every night at three, and "
            "*/10 * * * * is every ten minutes."
        ),
    )
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=lambda: [(zone, zone) for zone in sorted(available_timezones() - {"localtime"})],
        initial=lambda: settings.TIME_ZONE,
    )

    class Meta:
        model = Schedule
        fields = OWN_FIELDS

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, chosen in self.instance.chores.items():
            own = {f"{name}-{option}": value for option, value in chosen.items()}
            self.initial = {**self.initial, name: True, **own}

    def clean_cron(self) -> str:
        expression = " ".join(self.cleaned_data["cron"].split())
        if next_run(expression, "UTC", timezone.now()) is None:
            raise forms.ValidationError(
                _("That is not a cron expression of five fields, or its time never comes.")
            )
        return expression

    def clean(self) -> None:
        data, chores = self.cleaned_data, {}
        for name, task in REGISTRY.tasks.items():
            chosen_here = {}
            for option, field in task.options().items():
                if not data.get(name):
                    self.errors.pop(f"{name}-{option}", None)
                elif (value := data.get(key := f"{name}-{option}")) not in field.empty_values:
                    chosen_here[option] = value
                elif field.required and key not in self.errors:
                    self.add_error(key, field.error_messages["required"])
            if data.get(name):
                chores[name] = chosen_here
                if not self.user.has_perms(task.permissions):
                    self.add_error(name, _("You lack the permission to do this."))
        if not chores:
            raise forms.ValidationError(_("Tick at least one thing to do."))
        chosen = [REGISTRY.tasks[name] for name in chores]
        if not data.get("collection_id") and any(task.needs_collection for task in chosen):
            self.add_error("collection_id", _("What you ticked needs a collection."))
        own = {name: data[name] for name in OWN_FIELDS if name in data}
        for task in chosen:
            if task.check and not self.errors:
                task.check(Schedule(pk=self.instance.pk, chores=chores, **own))
        self.instance.chores = chores
