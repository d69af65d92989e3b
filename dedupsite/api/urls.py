"""Version 1 of the API, put together, and the site's pages for its tokens."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase
from ninja.operation import Operation

from dedupsite.api import views
from dedupsite.api.access import Bearer
from dedupsite.api.errors import error_response, respond_to
from dedupsite.api.routes import (
    advice,
    check,
    clusters,
    collections,
    comparisons,
    decisions,
    exports,
    maps,
    records,
    traps,
    uploads,
)
from dedupsite.routes import admin_pages


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def on_exception(self, request: HttpRequest, exc: Any) -> JsonResponse:
        return respond_to(request, exc)


class _LocalDocs(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        settings = {
            "url": self.get_openapi_url(api, kwargs),
            "validatorUrl": None,  # By default, a public service would be shown the schema.
            "defaultModelsExpandDepth": -1,
            "deepLinking": True,
        }
        return HttpResponse(render_to_string("api/docs.html", {"settings": settings}))


@csrf_exempt
def _no_route(request: HttpRequest) -> JsonResponse:
    return error_response(404, "there is no such route; /api/v1/docs lists them")


api = _Api(
    title="dedupsite",
    version="1",
    description="A token has its user's permissions. An error is JSON with its cause in `detail`.",
    urls_namespace="api",
    auth=Bearer(),
    docs=_LocalDocs(),
)
for routes in (
    check,
    collections,
    uploads,
    records,
    clusters,
    decisions,
    advice,
    traps,
    exports,
    comparisons,
    maps,
):
    api.add_router("", routes.router)

urlpatterns = [re_path(r"^v1/$", _no_route), path("v1/", api.urls), re_path("", _no_route)]
pages = admin_pages(
    "api/",
    [
        path("", RedirectView.as_view(url="token/"), name="api_app"),
        path("token/", views.tokens, name="api_token_changelist"),
        path("token/<key:pk>/revoke/", views.revoke, name="api_token_revoke"),
    ],
)
