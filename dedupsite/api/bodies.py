"""Reads JSON bodies, with the causes of failure spelled out."""

import json
from typing import Any

from django.http import HttpRequest
from ninja.errors import HttpError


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
