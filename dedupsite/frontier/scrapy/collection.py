"""A collection on a dedupsite, as a crawler calls it. Each call blocks."""

import json
import os
import time
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit
from uuid import uuid4

from scrapy.settings import BaseSettings

from filters import FilterError

_PAUSES = (0, 0.5, 2)
_TIMEOUT = 30


class Refused(FilterError):
    """The site answered, and asking again would not help."""

    status = 0


def is_collection(url: str | None) -> bool:
    return (url or "").lower().startswith(("http://", "https://"))


class RemoteCollection:
    """Raises FilterError. The token goes to that one address: no redirect is followed."""

    def __init__(self, url: str, settings: BaseSettings) -> None:
        parts = urlsplit(url)
        token = (settings.get("DEDUPSITE_TOKEN") or os.environ.get("DEDUPSITE_TOKEN", "")).strip()
        if "/api/v1/collections/" not in parts.path or not parts.hostname:
            raise ValueError("a collection's URL is like https://HOST/api/v1/collections/NAME")
        if not (token and token.isascii() and token.isprintable()):
            raise ValueError(
                "a collection needs DEDUPSITE_TOKEN; `dedupsite token create` makes one"
            )
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._connection = kind(parts.hostname, parts.port, timeout=_TIMEOUT)
        self._path = quote(parts.path.rstrip("/"), safe="/%")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def check(self, urls: list[str], record: bool, key: str = "") -> list[dict[str, Any]]:
        """With the same `key`, a second try gets the answer that was lost."""
        body = json.dumps({"urls": urls, "record": record}).encode()
        return list(
            self._call("check", "results", body, {"Idempotency-Key": key or uuid4().hex})["results"]
        )

    def rules(self) -> dict[str, Any]:
        return self._call("rules", "traps")

    def upload(self, name: str, lines: bytes) -> None:
        """Add a file of JSON Lines. If an answer is lost, it may be added twice."""
        mark = uuid4().hex
        start = f"--{mark}\r\nContent-Disposition: form-data; name="
        fields = f'{start}"format"\r\n\r\njsonl\r\n{start}"column"\r\n\r\nurl\r\n'
        head = f'{fields}{start}"file"; filename="{name}"\r\n\r\n'
        body = head.encode() + lines + f"\r\n--{mark}--\r\n".encode()
        self._call("uploads", "id", body, {"Content-Type": f"multipart/form-data; boundary={mark}"})

    def close(self) -> None:
        self._connection.close()

    def _call(
        self,
        route: str,
        expected: str,
        body: bytes | None = None,
        headers: dict[str, str] | None = None,
    ) -> dict[str, Any]:
        method, headers = "POST" if body else "GET", self._headers | (headers or {})
        for pause in _PAUSES:
            time.sleep(pause)
            try:
                self._connection.request(method, f"{self._path}/{route}", body, headers)
                response = self._connection.getresponse()
                text = response.read().decode(errors="replace")
                if response.status < 300 and expected in (answer := json.loads(text)):
                    return dict(answer)
            except (OSError, HTTPException, ValueError, TypeError) as error:
                self._connection.close()
                cause = f"{type(error).__name__}: {error}"
                continue
            cause = f"it answered {response.status} {text[:300]}"
            if response.status < 500:
                refusal = Refused(f"the collection cannot be used: {cause}")
                refusal.status = response.status
                raise refusal
        raise FilterError(f"the collection cannot be used: {cause}")
