"""What the analysis made of a collection, and the settings by which it does so."""

from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from dedupsite.api.access import REVIEW, Bearer
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import collection_named
from dedupsite.api.schemas import Body, Job, Purpose
from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.exports import NotReady, job_ahead
from dedupsite.db.transactions import short_transaction
from dedupsite.review.analysis.summary import summary_of
from dedupsite.review.requests import request_analysis
from dedupsite.review.settings import change_settings

router = Router(tags=["Review"], auth=Bearer(*REVIEW))


class ProbableCopies(Schema):
    urls: int = Field(description="The kept URLs that are probably copies, without proof.")
    pattern: str = Field(description="The one that has the most. `#` is a number, `*` a name.")
    urls_with_pattern: int


class Advice(Schema):
    purpose: Purpose
    kept: int = Field(description="What the clean list holds.")
    drops: dict[str, int] = Field(description="What is off it, by reason.")
    doubts: dict[str, int] = Field(description="What stays because it could not be judged.")
    kinds: dict[str, int] = Field(description="The kept URLs by kind of page, if it is known.")
    probable_copies: ProbableCopies | None = Field(description="They are not among the `doubts`.")


class AdviceSettings(Body):
    purpose: Purpose | None = None
    prefer: Literal["best", "first", "shortest"] | None = None


@router.get("/collections/{name}/advice", response=or_error(Advice, 409))
def get_advice(request: HttpRequest, name: str) -> dict[str, Any]:
    """It gives 409 until the jobs that would change the clean list have ended."""
    if job := job_ahead(collection_named(name), None, decided=True):
        raise NotReady(job)
    collection = collection_named(name, with_totals=True)
    return {"purpose": collection.purpose} | summary_of(collection)._asdict()


@router.post(
    "/collections/{name}/advice",
    auth=Bearer(*REVIEW, "catalog.change_collection"),
    response=or_error(Job, 400, 409, status=202),
)
def change_advice(request: HttpRequest, name: str, body: AdviceSettings) -> Status:
    """Save the settings that are given. The job brings the clean list up to date."""
    with short_transaction():
        collection = lock_collection(collection_named(name).pk).collection
        change_settings(collection, **body.model_dump(exclude_none=True))
        return Status(202, request_analysis(collection))
