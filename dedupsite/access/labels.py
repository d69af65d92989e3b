"""Groups and permissions are stored under English names. These show them in the page's language."""

from typing import Any

from django.contrib.admin import RelatedFieldListFilter
from django.contrib.auth.models import Group, Permission
from django.forms import ModelMultipleChoiceField
from django.utils.translation import gettext

from dedupsite.access.groups import ROLES
from dedupsite.language.stored import translate_stored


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
        return f"{obj.content_type} | {translate_stored(obj.name)}"
