"""Which URLs `dedup --collection` has stored without printing them."""

from django.db import models

from dedupsite.catalog.models.records import AtPlace
from dedupsite.db.fields import Internal


class UnprintedUpload(Internal):
    """A command made this upload, and has not printed all of its new URLs."""

    upload = models.OneToOneField(
        "catalog.Upload", models.CASCADE, primary_key=True, related_name="unprinted"
    )


class Printed(AtPlace):
    """The URL that an unprinted or a partial upload first brought at this place was printed."""
