"""Turns whatever goes wrong in a route into JSON that names the cause."""

import logging
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

import pydantic
from django.core import exceptions
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, JsonResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from ninja import Schema, errors

from dedupsite.api.answers import KeyReused
from dedupsite.catalog.collections import CollectionBusy, CollectionUnusable
from dedupsite.catalog.export_kinds import WrongFormat
from dedupsite.catalog.exports import WrongCorrection
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import ExportFailed
from dedupsite.dedup.scope import InvalidScope
from dedupsite.review.decisions.versions import Refused
from dedupsite.storage import is_full_disk

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 5
_FAULTS_NAMED = 5
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": str(_RETRY_SECONDS)}}


class Error(Schema):
    detail: str


def or_error(schema: Any, *statuses: int, status: int = 200) -> dict[int, Any]:
    """List a route's responses: its own, these errors, and those that any route can give."""
    return {status: schema} | dict.fromkeys(sorted({401, 403, 404, 422, 503, *statuses}), Error)


def error_response(status: int, detail: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=status, headers=_HEADERS.get(status))


def respond_to(request: HttpRequest, error: Any) -> JsonResponse:
    return error_response(*_explained(error))


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case errors.AuthenticationError():
            return 401, "send a token in the header 'Authorization: Bearer TOKEN'"
        case errors.HttpError():
            return error.status_code, str(error)
        case errors.ValidationError():
            return 422, _faults(map(_by_field, error.errors))
        case exceptions.ValidationError():
            return 422, error.messages[0]
        case InvalidScope() | WrongFormat() | WrongCorrection():
            return 422, str(error)
        case KeyReused():
            return 422, "this Idempotency-Key was used for other URLs; each batch needs its own"
        case exceptions.RequestDataTooBig():
            return 413, "the body is too large for this route"
        case _ if is_full_disk(error):
            logger.warning("The disk is full: %s", error)
            return 507, "the server's disk is full, so nothing was stored"
        case (
            MultiPartParserError()
            | UnreadablePostError()
            | exceptions.SuspiciousOperation()
            | exceptions.BadRequest()
        ):
            return 400, f"the request cannot be read: {error}"
        case Collection.DoesNotExist():
            return 404, "the collection was deleted"
        case Refused() | ExportFailed() | CollectionUnusable():
            return 409, str(error)
        case CollectionBusy():
            return 503, "the collection's rules are being changed; try again after that"
        case OperationalError() | InterfaceError():
            # The driver's message can name hosts and users, and the caller may be anybody.
            logger.warning("The API cannot use the database: %s", error)
            return 503, "the database is down or busy; try again"
    logger.error("An API call failed", exc_info=error)
    return 500, f"an unexpected {type(error).__name__}; the server's log has more"


def invalid_body(error: pydantic.ValidationError) -> errors.HttpError:
    return errors.HttpError(422, _faults(error.errors(include_input=False)))


def _faults(faults: Iterable[Mapping[str, Any]]) -> str:
    return "; ".join(
        f"{'.'.join(map(str, fault['loc'])) or 'body'}: {fault['msg']}"
        for fault in islice(faults, _FAULTS_NAMED)
    )


def _by_field(fault: Mapping[str, Any]) -> Mapping[str, Any]:
    """Leave out where the framework looked, and for a body the name of the route's argument."""
    source, *steps = fault["loc"]
    return {**fault, "loc": steps[1:] if source == "body" else steps}
