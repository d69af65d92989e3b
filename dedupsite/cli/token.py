"""`dedupsite token`."""

import json
from argparse import ArgumentParser, Namespace

from dedupsite.cli.common.django_setup import database
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.outputs import outputs, print_json
from dedupsite.cli.common.terminal import say
from dedupsite.readers.storable import storable_text


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    create = actions.add_parser("create", help="print a new token", allow_abbrev=False)
    create.add_argument("user", metavar="USER")
    create.add_argument("--name", default="", help="what the token is for")
    actions.add_parser("list", help="print each token's number, user and name as JSON Lines")
    actions.add_parser("revoke", help="end a token").add_argument("id", type=int, metavar="ID")


def run(arguments: Namespace) -> None:
    with database():
        {"create": _create, "list": _list, "revoke": _revoke}[arguments.action](arguments)


def _create(arguments: Namespace) -> None:
    from django.contrib.auth.models import User

    from dedupsite.api.tokens import create_token

    user = User.objects.filter(username=storable_text(arguments.user), is_active=True).first()
    if user is None:
        raise CommandFailed(f"there is no active user {arguments.user!r}")
    token, secret = create_token(user, storable_text(arguments.name))
    try:
        with outputs() as (out, _):
            out.write(f"{secret}\n".encode())
    except BaseException:
        token.delete()  # Nobody has its secret.
        raise
    say(f"Token {token.pk} has the permissions of {user}. It is shown only once.")


def _list(arguments: Namespace) -> None:
    from dedupsite.api.models import Token

    for token in Token.objects.select_related("user").order_by("pk"):
        row = {
            "id": token.pk,
            "user": token.user.get_username(),
            "name": token.name,
            "start": token.start,
            "created_at": token.created_at.isoformat(timespec="seconds"),
        }
        print_json(json.dumps(row, ensure_ascii=False))


def _revoke(arguments: Namespace) -> None:
    from dedupsite.api.models import Token

    deleted, _ = Token.objects.filter(pk=arguments.id).delete()
    if not deleted:
        raise CommandFailed(f"there is no token {arguments.id}")
    say(f"Revoked token {arguments.id}.")
