"""A model admin that keeps the stock list, and serves pages of its own for the rest."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, register_converter
from django.urls.converters import IntConverter
from django.utils.text import capfirst


class KeyConverter(IntConverter):
    """An integer that fits a bigint column. Any other is no page."""

    regex = "-?[0-9]{1,19}"

    def to_python(self, value: str) -> int:
        if not -(2**63) <= int(value) < 2**63:
            raise ValueError(value)
        return int(value)


register_converter(KeyConverter, "key")


class RoutedAdmin(admin.ModelAdmin):
    actions = None
    ordering = ("-pk",)
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    stock_routes: tuple[str, ...] = ("changelist",)
    routes: dict[str, tuple[str, Callable[..., Any]]] = {}

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}_"
        own = [
            path(pattern, self.admin_site.admin_view(view), name=prefix + name)
            for name, (pattern, view) in self.routes.items()
        ]
        kept = {prefix + name for name in self.stock_routes}
        return own + [route for route in super().get_urls() if route.name in kept]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        title = {"title": capfirst(self.opts.verbose_name_plural)}
        return super().changelist_view(request, title | (extra_context or {}))
