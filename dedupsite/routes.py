"""What the apps' own pages need in order to stand among the admin's stock ones."""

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


def admin_pages(prefix: str, routes: list[URLPattern]) -> list[URLPattern]:
    """Put the routes under a prefix, and behind the admin's sign-in."""
    guarded = admin.site.admin_view
    return [path(f"{prefix}{r.pattern}", guarded(r.callback), name=r.name or "") for r in routes]


class ListAdmin(admin.ModelAdmin):
    """Keeps the stock list, and of the other stock pages only those that it names."""

    actions = None
    ordering = ("-pk",)
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    stock_routes: tuple[str, ...] = ("changelist",)

    def get_urls(self) -> list[URLPattern]:
        kept = {f"{self.opts.app_label}_{self.opts.model_name}_{n}" for n in self.stock_routes}
        return [route for route in super().get_urls() if route.name in kept]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        title = {"title": capfirst(self.opts.verbose_name_plural)}
        return super().changelist_view(request, title | (extra_context or {}))
