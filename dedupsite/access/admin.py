"""The stock user pages, changed so that a member of a group is not left unable to sign in."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin import actions as stock_actions
from django.contrib.auth import admin as stock
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import CASCADE, ManyToOneRel, QuerySet
from django.forms import CheckboxSelectMultiple
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from dedupsite.access.labels import GroupsField, GroupsFilter, PermissionsField, group_label
from dedupsite.access.lockouts import lockouts
from dedupsite.access.signing_in import SignInForm
from dedupsite.access.superusers import NEEDS_ONE, PasswordForm, UserForm, are_the_last
from dedupsite.routes import admin_pages

admin.site.login_form = SignInForm
admin.site.unregister([Group, User])


class _PlainDeletion(admin.ModelAdmin):
    """The stock page also lists the rows that only join two tables, under their English names."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        _listed, _counts, missing, protected = super().get_deleted_objects(objs, request)
        names = [group_label(each) if isinstance(each, Group) else str(each) for each in objs]
        counts = {self.opts.verbose_name_plural: len(names)}
        for related in self.opts.get_fields(include_hidden=True):
            if isinstance(related, ManyToOneRel) and related.on_delete is CASCADE:
                model = related.field.model
                if "verbose_name" in model._meta.original_attrs and not model._meta.auto_created:
                    rows = model._default_manager.filter(**{f"{related.field.name}__in": objs})
                    counts[model._meta.verbose_name_plural] = rows.count()
        return names, {name: count for name, count in counts.items() if count}, missing, protected


@admin.register(Group)
class GroupAdmin(_PlainDeletion, stock.GroupAdmin):
    list_display = ("label",)
    filter_horizontal = ()

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs.update(widget=CheckboxSelectMultiple, form_class=PermissionsField)
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    @admin.display(description=_("group"), ordering="name")
    def label(self, group: Group) -> str:
        return group_label(group)


@admin.register(User)
class UserAdmin(_PlainDeletion, stock.UserAdmin):
    form = UserForm
    change_password_form = PasswordForm
    change_list_template = "access/users.html"
    actions = ("delete_selected",)
    add_fieldsets = (
        *stock.UserAdmin.add_fieldsets,
        (_("Permissions"), {"classes": ("wide",), "fields": ("groups", "is_staff")}),
    )
    list_filter = ("is_staff", "is_superuser", "is_active", ("groups", GroupsFilter))
    filter_horizontal = ()  # Tick boxes work on a phone, and with a screen reader.
    readonly_fields = ("last_login", "date_joined")
    list_display = ("username", "email", "group_names", "is_staff", "is_superuser", "is_active")

    def get_urls(self) -> list[URLPattern]:
        own = admin_pages("lockouts/", [path("", lockouts, name="auth_user_lockouts")])
        return own + super().get_urls()

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if user := context["original"]:
            context["show_delete"] = not are_the_last([user])
        return super().render_change_form(request, context, *args, **kwargs)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        with transaction.atomic():
            user = self.get_object(request, object_id)
            if user and self.has_delete_permission(request, user) and are_the_last([user]):
                messages.error(request, NEEDS_ONE)
                return redirect("admin:auth_user_change", user.pk)
            return super().delete_view(request, object_id, extra_context)

    @admin.action(description=_("Delete the selected users"), permissions=["delete"])
    def delete_selected(self, request: HttpRequest, users: QuerySet[User]) -> Any:
        with transaction.atomic():
            if not are_the_last(users):
                return stock_actions.delete_selected(self, request, users)
        messages.error(request, NEEDS_ONE)
        return None

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("groups")

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"is_staff": True, **super().get_changeform_initial_data(request)}

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = GroupsField if db_field.name == "groups" else PermissionsField
        kwargs.update(widget=CheckboxSelectMultiple, form_class=field)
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
