"""The page that lists who is locked out for failed sign-ins, and unlocks them."""

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.db.models import Max, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext as _

_MOST_LISTED = 200


@permission_required("auth.change_user", raise_exception=True)
def lockouts(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        pk = request.POST.get("attempt", "")
        for attempt in AccessAttempt.objects.filter(
            pk=int(pk) if pk.isdecimal() and len(pk) < 10 else 0
        ):
            reset(ip=attempt.ip_address, username=attempt.username)
            messages.success(request, _("“%s” can sign in again.") % attempt.username)
        return redirect(request.path)
    # Axes has a row for each browser, and adds them up by name and address.
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    recent = (
        AccessAttempt.objects.filter(attempt_time__gte=since)
        .exclude(username=None)
        .exclude(username="")
    )
    counted = recent.values("username", "ip_address").annotate(
        attempt=Max("pk"), failures=Sum("failures_since_start"), last=Max("attempt_time")
    )
    locked = counted.filter(failures__gte=settings.AXES_FAILURE_LIMIT)
    rows = list(locked.order_by("-last")[:_MOST_LISTED])
    for row in rows:
        row["until"] = row["last"] + settings.AXES_COOLOFF_TIME
    context = admin.site.each_context(request) | {"title": _("Locked-out sign-ins"), "rows": rows}
    return TemplateResponse(request, "access/lockouts.html", context)
