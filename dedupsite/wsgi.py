"""The WSGI application."""

import os
from collections.abc import Callable, Iterable
from typing import IO, Any

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dedupsite.settings")
_django = get_wsgi_application()


class _WholeBody:
    """Fails where a body ends before its Content-Length. Django would take a cut form as whole."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        # Django asks for no more than was announced.
        data = self._stream.read(size)
        while len(data) < size:
            if not (more := self._stream.read(size - len(data))):
                raise OSError("the client hung up before it had sent the whole body")
            data += more
        return data

    def readline(self, size: int) -> bytes:
        return self._stream.readline(size)


def application(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
    return _django(environ | {"wsgi.input": _WholeBody(environ["wsgi.input"])}, start_response)
