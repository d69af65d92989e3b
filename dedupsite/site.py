"""The admin site, whose home page is the dashboard."""

from importlib import import_module
from typing import Any

from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.template.response import TemplateResponse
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

    def index(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> TemplateResponse:
        # This module is imported before the models can be.
        from dedupsite.catalog.views.home import dashboard

        return super().index(request, {**dashboard(request), **(extra_context or {})})
