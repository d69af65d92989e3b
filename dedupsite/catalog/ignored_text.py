"""A collection's setting of the text that its comparisons leave out."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import lock_collection
from dedupsite.db.transactions import short_transaction
from dedupsite.language.wording import translate
from similarity.changes.ignored_text import IgnoredText


def save_ignored_text(collection_id: int, patterns: Iterable[str]) -> list[str]:
    """Replace the list, and return it without blanks and repeats. Raises ValidationError."""
    given = [*dict.fromkeys(pattern for pattern in patterns if pattern.strip())]
    if any({*pattern} & {*"\r\n\0"} for pattern in given):  # The site's box could not hold it.
        raise ValidationError(_("A pattern cannot hold a line break or a null character."))
    try:
        IgnoredText(given)
    except ValueError as error:  # BadPattern, or flags that contradict each other.
        raise ValidationError(translate(error)) from None
    with short_transaction():
        collection = lock_collection(collection_id).collection
        collection.ignored_text = given
        collection.save(update_fields=["ignored_text"])
    return given
