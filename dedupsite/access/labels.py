"""Groups and permissions are stored under English names. These show them in the page's language."""

from typing import Any

from django.contrib.admin import RelatedFieldListFilter
from django.contrib.auth.models import Group, Permission
from django.forms import ModelMultipleChoiceField
from django.utils.translation import gettext

from dedupsite.access.groups import ROLES
from dedupsite.language.wording import translate
from filters.messages import Message, gettext_noop

_STOCK = {
    "add": gettext_noop("Can add {what}"),
    "change": gettext_noop("Can change {what}"),
    "delete": gettext_noop("Can delete {what}"),
    "view": gettext_noop("Can view {what}"),
}


def group_label(group: Group) -> str:
    return gettext(group.name) if group.name in ROLES else group.name


class GroupsField(ModelMultipleChoiceField):
    def label_from_instance(self, obj: Group) -> str:
        return group_label(obj)


class GroupsFilter(RelatedFieldListFilter):
    def field_choices(self, field: Any, request: Any, model_admin: Any) -> list[tuple[Any, Any]]:
        return [(group.pk, group_label(group)) for group in Group.objects.order_by("name")]


class PermissionsField(ModelMultipleChoiceField):
    def label_from_instance(self, obj: Permission) -> str:
        action, name = obj.codename.partition("_")[0], obj.name
        if action in _STOCK and (what := name.removeprefix(f"Can {action} ")) != name:
            name = Message(_STOCK[action], what=what)
        return f"{obj.content_type} | {translate(name)}"
