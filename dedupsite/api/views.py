"""The site's page of tokens. Staff manage their own, and with a permission everybody's."""

from typing import cast

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from dedupsite.api.forms import TokenForm
from dedupsite.api.models import Token
from dedupsite.api.tokens import create_token
from dedupsite.jobs.submissions import once

_MADE_ALREADY = gettext_lazy(
    "That token was created already, and is not shown again. "
    "If you did not copy it, revoke it and create another."
)


def _tokens(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form, secret = TokenForm(user, request.POST or None), None
    if form.is_valid():
        # Shown in this response only: a message would put it into a cookie or the session.
        secret = create_token(form.cleaned_data["user"], form.cleaned_data["name"])[1]
        form = TokenForm(user)
    context = {
        "title": _("API tokens"),
        "form": form,
        "secret": secret,
        "tokens": _within_reach(request, "api.view_token").select_related("user").order_by("-pk"),
    }
    page = TemplateResponse(request, "api/tokens.html", admin.site.each_context(request) | context)
    if secret:
        page.status_code, page["Location"] = 201, request.path
    return page


tokens = once(_tokens, _MADE_ALREADY)


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(_within_reach(request, "api.delete_token"), pk=pk)
    token.delete()
    messages.success(request, _("The token “%s” is revoked.") % token)
    return redirect("admin:api_token_changelist")


def _within_reach(request: HttpRequest, permission: str) -> QuerySet[Token]:
    user = cast(User, request.user)
    return Token.objects.all() if user.has_perm(permission) else Token.objects.filter(user=user)
