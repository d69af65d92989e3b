"""A collection's advice as a whole."""

from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.errors import HttpError

from dedupsite.api.access import REVIEW, Bearer, caller
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import collection_named
from dedupsite.api.routes.decisions import Decision, decision_numbered
from dedupsite.api.schemas import Body, Job
from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.exports import NotReady
from dedupsite.db.transactions import short_transaction
from dedupsite.review import models
from dedupsite.review.clustering.requests import change_settings, request_run
from dedupsite.review.decisions.advice import accept_all
from dedupsite.review.queue.advised import effect_of
from dedupsite.review.queue.export import job_ahead_of_clusters
from dedupsite.review.queue.filters import current_clustering

router = Router(tags=["Review"], auth=Bearer(*REVIEW))


class Advice(Schema):
    version: str = Field(description="Accepting it must give this back.")
    purpose: str
    kept: int = Field(description="What the clean list would hold.")
    drops: dict[str, int] = Field(description="What would go, by reason.")
    doubts: dict[str, int] = Field(description="What stays because it could not be judged.")


class AdviceSettings(Body):
    purpose: Literal["pages", "endpoints"] = "pages"
    prefer: Literal["best", "first", "shortest"] = "best"


class Acceptance(Body):
    version: str
    standing: bool = Field(False, description="Accept the advice on later uploads too.")


@router.get("/collections/{name}/advice", response=or_error(Advice, 409))
def get_advice(request: HttpRequest, name: str) -> dict[str, Any]:
    """What accepting it all would do. It gives 409 until the jobs under way have ended."""
    collection = collection_named(name)
    if job := job_ahead_of_clusters(collection):
        raise NotReady(job)
    clustering = current_clustering(collection)
    if clustering is None or not clustering.page_counts:
        raise HttpError(409, "there is no advice; POST to this address has it worked out")
    own = {"version": clustering.version, "purpose": clustering.purpose}
    return own | effect_of(collection, clustering)._asdict()


@router.post(
    "/collections/{name}/advice",
    auth=Bearer(*REVIEW, "catalog.change_collection"),
    response=or_error(Job, 400, 409, status=202),
)
def ask_for_advice(request: HttpRequest, name: str, body: AdviceSettings) -> Status:
    """Save these settings, and have the advice worked out even where there is no response."""
    with short_transaction():
        collection = lock_collection(collection_named(name).pk).collection
        change_settings(collection, body.purpose, prefer=body.prefer, pages=True)
        return Status(202, request_run(collection))


@router.post(
    "/collections/{name}/advice/accept",
    auth=Bearer(*REVIEW, "review.add_decision"),
    response=or_error(Decision, 400, 409, status=201),
)
def accept_advice(request: HttpRequest, name: str, body: Acceptance) -> Status:
    """It is one decision, which a job carries out."""
    own = {"user": caller(request), "standing": body.standing, "action": models.Action.ADVICE}
    decision = models.Decision(collection=collection_named(name), **own)
    accept_all(decision, body.version)
    return Status(201, decision_numbered(decision.pk))
