"""Handles a form once, however often a double click or a reload sends it."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib import messages
from django.db import Error
from django.http import HttpRequest, HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from dedupsite.jobs.models import Submission, from_now
from filters.urls.fingerprints import fingerprint_of_fields

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# A repeat waits this long for the first to end. Much longer, and a proxy would hang up.
MAX_WAIT_SECONDS = 20
_POLL_SECONDS = 0.1
_REPEATED = _("That form was sent twice, and was handled once.")
_UNFINISHED = _("That form was sent twice, and the first has not ended. Look before you repeat it.")


def once(
    view: Callable[..., HttpResponseBase], notice: "StrOrPromise" = _REPEATED
) -> Callable[..., Any]:
    """Lead a repeated POST to where the first one led, and do nothing else.

    A repeat has the same values and comes from the same rendering of a page, which is known by its
    CSRF token: Django masks that anew for each response. A POST whose answer has no Location, such
    as a form with errors or a download, has made nothing and may be sent again.
    """

    @wraps(view)
    def page(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # A script may send the cookie's shorter, unmasked token, which never changes.
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return view(request, *args, **kwargs)
        digest = _digest(request)
        if first := _claim_or_await(digest):
            messages.warning(request, notice if first.location else _UNFINISHED)
            return redirect(first.location or "admin:index")
        claim, location = Submission.objects.filter(digest=digest), ""
        try:
            response = view(request, *args, **kwargs)
            location = response.get("Location", "")
        finally:
            with suppress(Error):  # The view's own answer or error matters more.
                if location:
                    claim.update(location=location)
                else:
                    claim.delete()
        return response

    return page


def _claim_or_await(digest: bytes) -> Submission | None:
    """Return the earlier submission, or None if this request is the one to do the work."""
    # By then the session has ended, and signing in again makes the page's token invalid.
    Submission.objects.filter(created_at__lt=from_now(-settings.SESSION_COOKIE_AGE)).delete()
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    while True:
        submission, is_new = Submission.objects.get_or_create(digest=digest)
        if is_new:
            return None
        if submission.location or time.monotonic() >= deadline:
            return submission
        time.sleep(_POLL_SECONDS)


def _digest(request: HttpRequest) -> bytes:
    fields = [ascii((request.user.pk, request.get_full_path(), [*request.POST.lists()])).encode()]
    for _name, files in request.FILES.lists():
        for file in files:
            content = hashlib.blake2b()
            for chunk in file.chunks():
                content.update(chunk)
            file.seek(0)
            fields += [ascii(file.name).encode(), content.digest()]
    return fingerprint_of_fields(fields)
