"""The built-in groups. A permission can be listed here before its model exists."""

from typing import Any

from django.apps import apps as installed
from django.apps.registry import Apps
from django.contrib.auth.management import create_permissions
from django.db import transaction
from django.utils.translation import gettext_noop

_VIEWER = {
    "catalog.view_collection",
    "catalog.view_record",
    "catalog.view_upload",
    "jobs.view_crawlqueue",
    "jobs.view_job",
    "jobs.view_schedule",
    "review.view_cluster",
}
_REVIEWER = _VIEWER | {"review.add_decision", "review.change_decision"}
_OPERATOR = _REVIEWER | {
    "catalog.add_collection",
    "catalog.change_collection",
    "catalog.delete_collection",
    "catalog.add_upload",
    "catalog.change_upload",
    "catalog.delete_upload",
    "catalog.forget_record",
    "jobs.change_job",
    "jobs.control_crawlqueue",
    "jobs.manage_rq",
    "jobs.add_schedule",
    "jobs.change_schedule",
    "jobs.delete_schedule",
}
ROLES = {
    gettext_noop("Viewer"): _VIEWER,
    gettext_noop("Reviewer"): _REVIEWER,
    gettext_noop("Operator"): _OPERATOR,
}


def provide_groups(apps: Apps = installed, **_: Any) -> None:
    """Create the groups that are missing, and give each the permissions that it never had.

    A permission is given once, so one that an administrator took away stays away.
    """
    try:
        roles, groups, permissions = (
            apps.get_model(name).objects
            for name in ("access.Role", "auth.Group", "auth.Permission")
        )
    except LookupError:  # A migration to a state without these tables.
        return
    labels = {name.partition(".")[0] for names in ROLES.values() for name in names}
    for label in labels:  # Django has not yet got to the apps that are listed after this one.
        create_permissions(installed.get_app_config(label), verbosity=0, apps=apps)
    rows = permissions.values_list("content_type__app_label", "codename", "pk")
    existing = {f"{label}.{codename}": pk for label, codename, pk in rows}
    with transaction.atomic():
        for name, wanted in ROLES.items():
            role = roles.filter(name=name).first() or roles.create(
                name=name, group=groups.get_or_create(name=name)[0]
            )
            if new := (wanted & existing.keys()) - set(role.given):
                role.group.permissions.add(*(existing[each] for each in new))
                role.given = sorted({*role.given, *new})
                role.save()
