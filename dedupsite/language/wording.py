"""Words a message for a page."""

from django.utils.translation import gettext

from filters.messages import worded


def translate(message: object) -> str:
    """It takes an exception too. A sentence that is none of ours stays as it is."""
    return worded(str(message), gettext)
