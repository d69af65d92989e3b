"""Making tokens, and finding whose one is."""

import secrets

from django.contrib.auth.models import User

from dedupsite.api.models import Token
from filters.urls.fingerprints import fingerprint

_PREFIX = "dds_"  # For secret scanners, and so that no token starts with a dash.


def create_token(user: User, name: str = "") -> tuple[Token, str]:
    """Return the stored token and its secret, which cannot be had again."""
    secret = _PREFIX + secrets.token_hex(24)
    # The secret is random, so a slow hash would add nothing.
    token = Token(user=user, name=name, digest=fingerprint(secret), start=secret[:10])
    token.clean_fields(exclude=["user", "digest"])
    token.save()
    return token, secret


def bearer_of(secret: str) -> User | None:
    """Return the token's user, unless it is unknown or revoked, or the user is inactive."""
    tokens = Token.objects.select_related("user").filter(user__is_active=True)
    token = tokens.filter(digest=fingerprint(secret)).first()
    return token.user if token else None


def may_create_for(creator: User, user: User) -> bool:
    """Nobody gets a permission that they lack by making a token for somebody who has it."""
    if creator == user or creator.is_superuser:
        return True
    return (
        creator.has_perm("api.add_token")
        and not user.is_superuser
        and creator.has_perms(user.get_all_permissions())
    )
