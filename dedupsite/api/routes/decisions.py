"""Deciding about a cluster, and undoing it."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from dedupsite.api.access import REVIEW, Bearer, caller
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.routes.clusters import current_cluster
from dedupsite.api.schemas import Body, Job
from dedupsite.review import models
from dedupsite.review.decisions import decide as deciding
from dedupsite.review.decisions.decide import MOST_KEPT
from dedupsite.review.decisions.keep_url import keep_url
from dedupsite.review.decisions.undo import undo

Action = Literal["keep", "keep_all", "take_out"]

router = Router(tags=["Review"])


class NewDecision(Body):
    version: str = Field(description="The cluster's, as it was listed.")
    action: Action
    keep: int = Field(1, ge=1, le=MOST_KEPT, description="For `keep`: how many.")
    member: Id | None = Field(
        None, description="The one to keep in the representative's place, or to take out."
    )
    standing: bool = Field(False, description="Decide later members in the same way.")
    drop_different: bool = Field(
        False, description="Without it, `keep` gives 409 if the cluster has pages known to differ."
    )


class Decision(Schema):
    id: int
    action: Literal[Action, "exclude", "advice"]
    keep: int
    standing: bool
    dropped: int = Field(description="How many members it dropped.")
    made_at: datetime
    undone_at: datetime | None
    job: Job | None = Field(description="Set if it is so large that it runs in the background.")

    @staticmethod
    def resolve_action(decision: models.Decision) -> str:
        return decision.action.replace(" ", "_")


@router.post(
    "/collections/{name}/clusters/{id}/decide",
    auth=Bearer(*REVIEW, "review.add_decision"),
    response=or_error(Decision, 400, 409, status=201),
)
def decide(request: HttpRequest, name: str, id: Id, body: NewDecision) -> Status:
    """A cluster that has changed or been decided since it was listed gives 409."""
    collection = collection_named(name)
    decision = models.Decision(
        collection=collection,
        user=caller(request),
        action=body.action.replace("_", " "),
        keep=body.keep,
        standing=body.standing,
        drop_different=body.drop_different,
    )
    deciding.decide(decision, current_cluster(collection, id).pk, body.version, body.member)
    return Status(201, decision_numbered(decision.pk))


@router.post(
    "/collections/{name}/urls/{id}/keep",
    auth=Bearer(*REVIEW, "review.add_decision"),
    response=or_error(Decision, 409, status=201),
)
def keep_dropped_url(request: HttpRequest, name: str, id: Id) -> Status:
    """Put it back on the clean list, whatever dropped it. One that is not dropped gives 409."""
    return Status(201, decision_numbered(keep_url(collection_named(name), id, caller(request)).pk))


@router.get("/decisions/{id}", auth=Bearer(*REVIEW), response=or_error(Decision))
def get_decision(request: HttpRequest, id: Id) -> models.Decision:
    return decision_numbered(id)


@router.post(
    "/decisions/{id}/undo",
    auth=Bearer(*REVIEW, "review.change_decision"),
    response=or_error(Decision, 409),
)
def undo_decision(request: HttpRequest, id: Id) -> models.Decision:
    """What it dropped is kept again. Other decisions stand."""
    undo(decision_numbered(id), caller(request))
    return decision_numbered(id)


def decision_numbered(pk: int) -> models.Decision:
    return numbered(models.Decision.objects.filter(collection__name_digest__isnull=False), pk)
