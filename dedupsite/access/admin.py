"""The stock user pages, changed so that a member of a group is not left unable to sign in."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth import admin as stock
from django.contrib.auth.models import Group, User
from django.forms import CheckboxSelectMultiple
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from dedupsite.access.labels import GroupsField, GroupsFilter, PermissionsField, group_label
from dedupsite.access.signing_in import SignInForm

admin.site.login_form = SignInForm
admin.site.unregister([Group, User])


@admin.register(Group)
class GroupAdmin(stock.GroupAdmin):
    list_display = ("label",)

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs["form_class"] = PermissionsField
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    @admin.display(description=_("group"), ordering="name")
    def label(self, group: Group) -> str:
        return group_label(group)


@admin.register(User)
class UserAdmin(stock.UserAdmin):
    add_fieldsets = (
        *stock.UserAdmin.add_fieldsets,
        (_("Permissions"), {"classes": ("wide",), "fields": ("groups", "is_staff")}),
    )
    list_filter = ("is_staff", "is_superuser", "is_active", ("groups", GroupsFilter))
    filter_horizontal = ("user_permissions",)
    list_display = ("username", "email", "group_names", "is_staff", "is_superuser", "is_active")

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"is_staff": True, **super().get_changeform_initial_data(request)}

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "groups":
            kwargs.update(widget=CheckboxSelectMultiple, form_class=GroupsField)
        else:
            kwargs["form_class"] = PermissionsField
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        user = form.instance
        # Not an error: a crawler's account needs its group, and has no use for the pages.
        if user.is_active and not user.is_staff and user.groups.exists():
            warning = _("“%s” is in a group, but cannot sign in without staff status.")
            messages.warning(request, warning % user)

    @admin.display(description=_("groups"))
    def group_names(self, user: User) -> str:
        return _(", ").join(sorted(map(group_label, user.groups.all())))
