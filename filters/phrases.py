"""Marks phrases for translation in code that cannot import Django."""


def gettext_noop(phrase: str) -> str:
    """Return the phrase as it is. `makemessages` collects it, and pages translate it."""
    return phrase
