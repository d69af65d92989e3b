"""The route by which crawlers share a collection's memory."""

import json
from typing import Annotated, Any, Literal

from django.http import HttpRequest, JsonResponse
from ninja import Header, Router, Schema
from ninja.errors import HttpError
from pydantic import Field, ValidationError

from dedupsite.api import answers
from dedupsite.api.access import BROWSE, Bearer, caller, require
from dedupsite.api.errors import invalid_body, or_error
from dedupsite.api.lookups import collection_named
from dedupsite.api.schemas import Body
from dedupsite.readers.batch import MAX_BATCH_RECORDS

MAX_BODY_BYTES = 64 * 2**20

router = Router(tags=["Check"])


class Question(Body):
    urls: list[str] = Field(max_length=MAX_BATCH_RECORDS, examples=[["https://example.com/"]])
    record: bool = Field(True, description="With false, nothing is stored.")
    responses: list[dict[str, Any] | None] = Field(
        [],
        description="If given, one for each URL or null, with the fields of a line of JSON Lines: "
        "`status`, `type`, `redirect`, `canonical`, `digest`, `title`, `time`, `html`.",
    )


class Result(Schema):
    url: str = Field(description="As it was sent.")
    status: Literal["new", "duplicate", "rejected"]
    canonical: str | None = Field(description="Null for a rejected URL.")
    reason: str = Field("", description="Only for a rejected URL.")


class Results(Schema):
    results: list[Result]


_BODY = {
    "required": True,
    "content": {"application/json": {"schema": Question.model_json_schema()}},
}


@router.post(
    "/collections/{name}/check",
    auth=Bearer(*BROWSE),
    response=or_error(Results, 400, 409, 413),
    openapi_extra={"requestBody": _BODY},
)
def check_urls(
    request: HttpRequest,
    name: str,
    key: Annotated[str | None, Header(alias="Idempotency-Key")] = None,
) -> JsonResponse:
    """Say which URLs are new, in order, and record them. Each is new to exactly one caller.

    For 7 days, a retry with the same `Idempotency-Key` and URLs gets the first answer.
    """
    collection = collection_named(name)
    try:
        question = Question.model_validate(large_json(request, MAX_BODY_BYTES))
    except ValidationError as error:
        raise invalid_body(error) from None
    if question.responses and len(question.responses) != len(question.urls):
        raise HttpError(422, "responses: there must be one for each URL, or null in its place")
    if question.record:
        require(caller(request), "catalog.add_upload")
        retry = answers.Retry.of(caller(request).pk, key, question.urls) if key else None
        results = answers.record(collection, question.urls, retry, question.responses)
    else:
        results = answers.look(collection, question.urls)
    # Passing thousands of results through their schema would take longer than storing them.
    return JsonResponse({"results": results}, json_dumps_params={"separators": (",", ":")})


def large_json(request: HttpRequest, limit: int) -> Any:
    """Read a body of up to `limit` bytes.

    Raising DATA_UPLOAD_MAX_MEMORY_SIZE instead would let anybody send that much to any page.
    """
    body = request.read(limit + 1)
    if len(body) > limit:
        raise HttpError(413, f"the body is larger than {limit // 2**20} MiB; send fewer URLs")
    try:
        return json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HttpError(400, f"the body is not JSON: {error}") from None
