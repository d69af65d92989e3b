"""Reads the Chinese catalogue."""

from gettext import GNUTranslations

from tests.support.commands import ROOT

FOLDER = "dedupsite/locale/zh_Hans/LC_MESSAGES"


def compiled_messages(root=ROOT, domain="django"):
    """A phrase with a plural is keyed by its singular and the form's number."""
    with (root / FOLDER / f"{domain}.mo").open("rb") as file:
        return {key: text for key, text in vars(GNUTranslations(file))["_catalog"].items() if key}
