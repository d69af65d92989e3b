"""Column types, to which migrations refer by name, and the base of the large tables."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

from filters.messages import Message, as_stored, from_stored


class DigestField(models.Field):
    """16 bytes, compared exactly. MySQL cannot index a BinaryField, and no collation is exact."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "binary(16)" if connection.vendor == "mysql" else "blob"

    def get_placeholder(self, value: Any, compiler: Any, connection: BaseDatabaseWrapper) -> str:
        # Without the prefix, MySQL warns that the bytes are not valid text.
        return "_binary %s" if connection.vendor == "mysql" and isinstance(value, bytes) else "%s"

    def to_python(self, value: Any) -> Any:
        return bytes.fromhex(value) if isinstance(value, str) else value

    def value_to_string(self, obj: models.Model) -> str:
        digest: bytes = self.value_from_object(obj)
        return digest.hex()


def loose_key(to: str, **options: Any) -> Any:
    """A foreign key with no index, constraint or cascade: each would cost on millions of rows."""
    return models.ForeignKey(
        to, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+", **options
    )


class MessageField(models.TextField):
    """A message with values is stored as JSON, and any other as its text."""

    def get_prep_value(self, value: Any) -> Any:
        return json.dumps(as_stored(value)) if isinstance(value, Message) else value

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return from_stored(json.loads(value)) if value and value.startswith('{"code"') else value


class Internal(models.Model):
    """A table that has no page of its own, and so no permissions."""

    class Meta:
        abstract = True
        default_permissions: ClassVar[Sequence[str]] = ()
