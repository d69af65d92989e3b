"""Finds what a route's address names, or answers 404."""

from typing import Annotated, TypeVar

from django.db.models import Model, QuerySet
from ninja.errors import HttpError
from pydantic import Field

from dedupsite.catalog.models import Collection

Row = TypeVar("Row", bound=Model)
Id = Annotated[int, Field(ge=1, le=2**53)]


def collection_named(name: str, with_totals: bool = False) -> Collection:
    named = Collection.objects.named(name).select_related("keyspace")
    if collection := (named.with_totals() if with_totals else named).first():
        return collection
    raise HttpError(404, f"there is no collection {name!r}")


def numbered(rows: QuerySet[Row], pk: int) -> Row:
    if row := rows.filter(pk=pk).first():
        return row
    raise HttpError(404, f"there is no {rows.model._meta.model_name} {pk}")
