"""Asks a site through its commands, which every release has."""

from pathlib import Path

from tests.support.commands import ROOT, dedupsite

RELEASES = Path(__file__).with_name("releases")


def answer(command, *more, **options):
    result = dedupsite(*command.split(), *more, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def in_shell(module, function, *arguments, **variables):
    """Call a function of a module in this folder, in the site's own process."""
    script = (
        f"import sys; sys.path.append({str(ROOT)!r});"
        f"from tests.upgrades.{module} import {function}; print({function}(*{arguments!r}))"
    )
    return answer("shell --no-imports --command", script, **variables)[-1]
