"""Released migrations know the field by this path."""

from dedupsite.db.fields import DigestField

__all__ = ["DigestField"]
