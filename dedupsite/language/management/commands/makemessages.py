from typing import Any

from django.core.management.commands import makemessages


class Command(makemessages.Command):
    """Django's own, told of `Message`. A moved phrase leaves the catalogue as it is."""

    xgettext_options = [*makemessages.Command.xgettext_options, "--keyword=Message"]

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(
            *args, **options | dict.fromkeys(("no_location", "no_obsolete", "no_wrap"), True)
        )
