"""The admin site, whose home page is the dashboard."""

from functools import wraps
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

_APPS_WITH_PAGES = ("jobs", "catalog", "review", "api")


class DashboardSite(AdminSite):
    site_header = site_title = "dedupsite"
    site_url = None
    index_title = _("Home")
    index_template = "catalog/home.html"
    enable_nav_sidebar = False

    def get_urls(self) -> list[Any]:
        apps = (import_module(f"dedupsite.{name}.urls") for name in _APPS_WITH_PAGES)
        return [page for app in apps for page in app.pages] + super().get_urls()

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        """Signing in leads back to a form's page, and not to its address, which takes no GET."""
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def page(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            signs_out = request.path == reverse("admin:logout")
            if request.method != "POST" or signs_out or self.has_permission(request):
                return guarded(request, *args, **kwargs)
            origin = request.headers.get("Referer", "")
            if url_has_allowed_host_and_scheme(origin, {request.get_host()}):
                back = urlsplit(origin)._replace(scheme="", netloc="").geturl()
            else:
                back = reverse("admin:index")
            return redirect(reverse("admin:login", query={"next": back, "unsent": 1}))

        return page

    def index(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> TemplateResponse:
        # This module is imported before the models can be.
        from dedupsite.catalog.views.home import dashboard

        return super().index(request, {**dashboard(request), **(extra_context or {})})
