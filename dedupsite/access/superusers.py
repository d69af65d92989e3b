"""Keeps one superuser who can sign in, as without one nobody could manage users."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth import forms as stock
from django.contrib.auth.models import User
from django.db import connection
from django.utils.translation import gettext_lazy as _

NEEDS_ONE = _("That would leave no superuser who can sign in. Make another user a superuser first.")
_STATUSES = ("is_active", "is_staff", "is_superuser")


def are_the_last(users: Iterable[User]) -> bool:
    """In a transaction it locks their rows, so that two cannot demote each other at once."""
    rows = User.objects.filter(**dict.fromkeys(_STATUSES, True)).order_by("pk")
    locked = rows.select_for_update() if connection.in_atomic_block else rows
    superusers = {user.pk for user in locked if user.has_usable_password()}
    return bool(superusers) and superusers <= {user.pk for user in users}


class UserForm(stock.UserChangeForm):
    def clean(self) -> dict[str, Any] | None:
        lost = [name for name in _STATUSES if not self.cleaned_data.get(name)]
        if lost and are_the_last([self.instance]):
            self.add_error(lost[-1], NEEDS_ONE)
        return super().clean()


class PasswordForm(stock.AdminPasswordChangeForm):
    # Django's own cannot be translated.
    usable_password_help_text: Any = _(
        "Without it, the password is lost, and the user cannot sign in."
    )

    def clean(self) -> dict[str, Any] | None:
        data = super().clean()
        if not self.cleaned_data.get("set_usable_password", True) and are_the_last([self.user]):
            self.add_error("usable_password", NEEDS_ONE)
        return data
