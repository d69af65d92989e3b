"""The sign-in form, and what django-axes needs in order to throttle it."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.admin.forms import AdminAuthenticationForm
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _


class SignInForm(AdminAuthenticationForm):
    def get_invalid_login_error(self) -> ValidationError:
        if not getattr(self.request, "axes_locked_out", False):
            return super().get_invalid_login_error()
        return ValidationError(
            _(
                "Too many failed sign-ins with this name. Try again in %d minutes, "
                "or ask an administrator to unlock it."
            )
            % (settings.AXES_COOLOFF_TIME.total_seconds() // 60)
        )

    def confirm_login_allowed(self, user: Any) -> None:
        if not user.is_staff:
            raise ValidationError(
                _("This account has no staff status, which the site needs. Ask an administrator.")
            )
        super().confirm_login_allowed(user)


def locked_out(request: HttpRequest, page: HttpResponse, credentials: object) -> HttpResponse:
    """Keep the sign-in page, whose form has said why, and give it the fitting status."""
    page.status_code = 429
    page["Retry-After"] = int(settings.AXES_COOLOFF_TIME.total_seconds())
    return page


def client_address(request: HttpRequest) -> str | None:
    """Return the address that the outermost of our proxies saw.

    Each proxy appends to X-Forwarded-For. What comes before their entries is the client's own word.
    """
    if settings.PROXIES:
        with suppress(IndexError, ValueError):
            entry = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")[-settings.PROXIES]
            return str(ip_address(entry.strip().partition("%")[0]))
    return request.META.get("REMOTE_ADDR") or None
