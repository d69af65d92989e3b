"""Keeps the API in English, and makes JSON of the errors that arise before a route is reached."""

from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils import translation

from dedupsite.api.errors import error_response

Handler = Callable[[HttpRequest], HttpResponseBase]


def json_errors(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/api/"):
            return get_response(request)
        translation.activate("en")
        if refusal := _refusal(request):
            return refusal
        response = get_response(request)
        if response.status_code < 400 or isinstance(response, JsonResponse):
            return response
        if allowed := response.get("Allow"):
            response = error_response(405, f"this route takes {allowed}, not {request.method}")
            response["Allow"] = allowed
            return response
        return error_response(response.status_code, response.reason_phrase.lower())

    return middleware


def _refusal(request: HttpRequest) -> JsonResponse | None:
    try:
        request.get_host()
    except DisallowedHost:
        return error_response(400, "this host name is not in DEDUPSITE_ALLOWED_HOSTS")
    # Django would take such a body for an empty one.
    if "Transfer-Encoding" in request.headers and not request.META.get("CONTENT_LENGTH"):
        return error_response(411, "send the body with a Content-Length, not in chunks")
    return None
