"""Who may call a route. The permissions are those of the matching page of the site."""

from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.security import HttpBearer

from dedupsite.api.tokens import bearer_of

BROWSE = ("catalog.view_collection", "catalog.view_record")
REVIEW = (*BROWSE, "review.view_cluster")


class Bearer(HttpBearer):
    """Admits a token whose user has all the permissions, before any of the body is read."""

    def __init__(self, *permissions: str) -> None:
        super().__init__()
        self.permissions = permissions

    def authenticate(self, request: HttpRequest, token: str) -> User:
        user = bearer_of(token.strip())
        if user is None:
            raise HttpError(401, "the token is unknown or revoked, or its user is inactive")
        require(user, *self.permissions)
        request.user = user
        return user


def caller(request: HttpRequest) -> User:
    return cast(User, request.user)


def require(user: User, *permissions: str) -> None:
    if missing := [name for name in permissions if not user.has_perm(name)]:
        raise HttpError(403, f"the token's user lacks these permissions: {', '.join(missing)}")
