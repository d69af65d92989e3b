"""Calls the site's API, as a user does."""

import json
from http.client import HTTPConnection
from typing import Any

from drill import DrillFailed
from drill.site import HOST

_BOUNDARY = "the-drill"


class Client:
    def __init__(self, port: int, token: str) -> None:
        self._port, self._token = port, token

    def get(self, path: str) -> tuple[int, bytes]:
        return _answer(self._send("GET", path, b"", "application/json"))

    def post(self, path: str, body: object) -> Any:
        sent = self._send("POST", path, json.dumps(body).encode(), "application/json")
        return accepted(*_answer(sent))

    def upload(self, collection: str, name: str, content: bytes) -> tuple[int, bytes]:
        return _answer(self._send_file(collection, name, content))

    def upload_part(self, collection: str, name: str, content: bytes, share: float) -> None:
        """Announce the whole file, send this share of it, and hang up."""
        self._send_file(collection, name, content, share).close()

    def _send_file(
        self, collection: str, name: str, content: bytes, share: float = 1
    ) -> HTTPConnection:
        head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{name}"'
        body = f"{head}\r\n\r\n".encode() + content + f"\r\n--{_BOUNDARY}--\r\n".encode()
        kind = f"multipart/form-data; boundary={_BOUNDARY}"
        return self._send("POST", f"/collections/{collection}/uploads", body, kind, share)

    def _send(
        self, method: str, path: str, body: bytes, kind: str, share: float = 1
    ) -> HTTPConnection:
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": kind,
            "Content-Length": str(len(body)),
        }
        server = HTTPConnection(HOST, self._port, timeout=60)
        server.request(method, f"/api/v1{path}", body[: int(len(body) * share)], headers)
        return server


def accepted(status: int, body: bytes) -> Any:
    if status >= 300:
        raise DrillFailed(f"the API answered {status}: {body.decode()}")
    return json.loads(body)


def _answer(server: HTTPConnection) -> tuple[int, bytes]:
    try:
        response = server.getresponse()
        return response.status, response.read()
    finally:
        server.close()
