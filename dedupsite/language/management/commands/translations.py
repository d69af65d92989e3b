import subprocess
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError


class Command(BaseCommand):
    help = "At the top of a checkout: run makemessages and compilemessages, and list what is left."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        if not Path("templates").is_dir():
            raise CommandError("this works only at the top of a checkout")
        chosen = {"locale": ["zh_Hans"], "ignore": [".*", "tests"], "verbosity": 0}
        call_command("makemessages", **chosen)
        call_command("compilemessages", **chosen)
        source = settings.LOCALE_PATHS[0] / "zh_Hans/LC_MESSAGES/django.po"
        for which in ("--untranslated", "--only-fuzzy"):
            if missing := subprocess.check_output(["msgattrib", which, source], text=True):
                self.stdout.write(missing.partition("\n\n")[2])
                raise CommandError(f"translate these in {source}, and run this again")
