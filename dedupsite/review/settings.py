"""A collection's purpose and cluster settings. Only `change_settings` saves them."""

import json
from typing import Any

from dedupsite.catalog.models import Collection
from dedupsite.review.models import Review
from dedupsite.review.requests import request_rebuild, review_of
from filters.urls.fingerprints import fingerprint


def settings_of(collection: Collection) -> dict[str, Any]:
    review = Review.objects.filter(collection=collection).first() or Review()
    return review.settings | {"purpose": collection.purpose}


def version_of(settings: dict[str, Any]) -> str:
    """A form sends it back, so that it cannot overwrite what somebody saved meanwhile."""
    return fingerprint(json.dumps(settings, sort_keys=True)).hex()


def change_settings(collection: Collection, **given: Any) -> None:
    """Save them, and have what depends on them worked out again. The caller holds the lock."""
    present = settings_of(collection)
    if (settings := present | given) != present:
        Collection.objects.filter(pk=collection.pk).update(purpose=settings.pop("purpose"))
        Review.objects.filter(pk=review_of(collection).pk).update(**settings)
        request_rebuild(collection)
