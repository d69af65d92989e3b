"""A collection on a dedupsite, as a crawler's memory."""

import json
import time
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit
from uuid import uuid4

from filters import FilterError

_PAUSES = (0, 0.5, 2)
_TIMEOUT = 30


class RemoteCollection:
    """Raises FilterError. The token goes to that one address: no redirect is followed."""

    def __init__(self, url: str, token: str) -> None:
        parts = urlsplit(url)
        if "/api/v1/collections/" not in parts.path or not parts.hostname:
            raise ValueError("a collection's URL is like https://HOST/api/v1/collections/NAME")
        if not (token and token.isascii() and token.isprintable()):
            raise ValueError(
                "a collection needs DEDUPSITE_TOKEN; `dedupsite token create` makes one"
            )
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._connection = kind(parts.hostname, parts.port, timeout=_TIMEOUT)
        self._path = quote(parts.path.rstrip("/"), safe="/%") + "/check"
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def check(self, urls: list[str], record: bool) -> list[dict[str, Any]]:
        body = json.dumps({"urls": urls, "record": record})
        # With the same key, a second try gets the answer that was lost.
        headers = self._headers | {"Idempotency-Key": uuid4().hex}
        for pause in _PAUSES:
            time.sleep(pause)
            try:
                self._connection.request("POST", self._path, body.encode(), headers)
                response = self._connection.getresponse()
                text = response.read().decode(errors="replace")
                if response.status == 200:
                    return list(json.loads(text)["results"])
            except (OSError, HTTPException, ValueError, KeyError, TypeError) as error:
                self._connection.close()
                cause = f"{type(error).__name__}: {error}"
                continue
            cause = f"it answered {response.status} {text[:300]}"
            if response.status < 500:
                break
        raise FilterError(f"the collection cannot be used: {cause}")

    def close(self) -> None:
        self._connection.close()
