"""The admin site, whose home page is the dashboard."""

from typing import Any

from django.contrib.admin import AdminSite
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _


class DashboardSite(AdminSite):
    site_header = site_title = "dedupsite"
    site_url = None
    index_title = _("Home")
    index_template = "catalog/home.html"
    enable_nav_sidebar = False

    def index(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> TemplateResponse:
        # This module is imported before the models can be.
        from dedupsite.catalog.views.home import dashboard

        return super().index(request, {**dashboard(request), **(extra_context or {})})
