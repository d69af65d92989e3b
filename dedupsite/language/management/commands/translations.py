from subprocess import CalledProcessError
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from dedupsite.language import catalogue


class Command(BaseCommand):
    help = "In a checkout: collect the marked phrases into the Chinese catalogue, and compile it."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        if not (catalogue.ROOT / "templates").is_dir():
            raise CommandError("this works only in a checkout")
        try:
            catalogue.merge_marked(catalogue.SOURCE)
            for source in catalogue.SOURCES:
                catalogue.compile_catalogue(source, source.with_suffix(".mo"))
            missing = catalogue.untranslated(catalogue.SOURCE)
        except FileNotFoundError as error:
            raise CommandError(f"{error.filename} is missing; gettext is needed") from None
        except CalledProcessError as error:
            raise CommandError(f"{error.cmd[0]} failed; its messages are above") from None
        if missing:
            self.stdout.write(missing)
            raise CommandError(f"translate these in {catalogue.SOURCE}, and run this again")
