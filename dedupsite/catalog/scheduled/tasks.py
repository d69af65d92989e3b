"""What a schedule can do for a collection."""

from collections.abc import Iterable

from django import forms
from django.db.models import F, Sum
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.export_kinds import WHAT
from dedupsite.catalog.exports import send
from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.scheduled import changes, clear, export, inbox
from dedupsite.catalog.scheduled.folders import FolderField
from dedupsite.catalog.scope_field import ScopeField
from dedupsite.catalog.what_select import WhatSelect
from dedupsite.jobs.schedules.registry import REGISTRY, Task
from dedupsite.writers import FORMATS


def register_tasks() -> None:
    REGISTRY.collections, REGISTRY.records = _collections, _records
    REGISTRY.tasks |= {
        "import": Task(
            _("Import new files"),
            10,
            inbox.import_new,
            lambda: {"folder": FolderField(initial="inbox")},
            prepare=inbox.create_inbox,
            permissions=("catalog.add_upload",),
        ),
        "forget": Task(
            _("Forget old URLs"),
            20,
            clear.forget_unseen,
            lambda: _days(_("Days not seen"), 90),
            permissions=("catalog.forget_record",),
        ),
        "export": Task(
            _("Export the clean list, or a report"),
            50,
            export.export_to_folder,
            lambda: _what() | _to_folder("clean", "text", FORMATS),
            check=export.check_export,
            permissions=("catalog.view_record",),
        ),
        "changes": Task(
            _("Export the changes of each upload"),
            55,
            changes.export_changes,
            lambda: _to_folder("changes", "jsonl", WHAT["distinct"].formats),
            check=export.check_changes,
            permissions=("catalog.view_record",),
        ),
        "send": Task(
            _("Send to queue"),
            60,
            send.send_on_schedule,
            lambda: send.send_fields() | {"scope": ScopeField()},
            permissions=("catalog.view_record", "jobs.control_crawlqueue"),
        ),
        "clear": Task(
            _("Clear old exports and job records"),
            90,
            clear.clear_old,
            lambda: _days(_("Days to keep"), 30),
            needs_collection=False,
            permissions=("catalog.change_collection",),
        ),
    }


def _what() -> dict[str, forms.Field]:
    """With no choice, it is the clean list."""
    choices = [("" if name == "kept" else name, _(what.label)) for name, what in WHAT.items()]
    field = forms.ChoiceField(
        label=_("Records"), choices=choices, required=False, widget=WhatSelect
    )
    return {"what": field}


def _to_folder(folder: str, usual: str, names: Iterable[str]) -> dict[str, forms.Field]:
    formats = [(name, _(FORMATS[name].label)) for name in names]
    return {
        "folder": FolderField(initial=folder),
        "format": forms.ChoiceField(label=_("Format"), choices=formats, initial=usual),
        "scope": ScopeField(),
    }


def _days(label: object, usual: int) -> dict[str, forms.Field]:
    return {
        "days": forms.IntegerField(label=str(label), initial=usual, min_value=1, max_value=10_000)
    }


def _collections() -> dict[int, str]:
    return dict(Collection.objects.live().order_by("name").values_list("pk", "name"))


def _records() -> int:
    total = Sum(F("new") + F("duplicate") + F("rejected"), default=0)
    return int(Upload.objects.aggregate(total=total)["total"])
