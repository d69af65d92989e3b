"""A collection's traps, and what a crawler should leave alone."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from dedupsite.api.access import BROWSE, REVIEW, Bearer, caller
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named
from dedupsite.api.routes.decisions import Decision, decision_numbered
from dedupsite.catalog.exports import NotReady
from dedupsite.catalog.records import has_responses
from dedupsite.dedup.scope import Scope
from dedupsite.review.decisions import traps
from dedupsite.review.queue.export import job_ahead_of_clusters
from dedupsite.review.suggestions.accept import intended_rules
from filters.urls.spelling import mask_credentials
from similarity.traps.find import without_traps

router = Router(tags=["Review"], auth=Bearer(*REVIEW))


class Domains(Schema):
    domain: list[str] = Field([], description="With its subdomains. An export takes any scope.")


class Trap(Schema):
    id: int = Field(description="It changes if the trap's bounds do.")
    kind: str
    pattern: str
    count: int
    reason: str
    examples: list[str]
    decision: int | None = Field(description="The one that excludes it.")


class Traps(Schema):
    results: list[Trap]
    note: str = Field(description="If there is none, or some may be missing, why.")


class CrawlRules(Schema):
    rules: dict[str, Any] = Field(description="As in a rules file, with the accepted suggestions.")
    traps: list[dict[str, Any]] = Field(description="Those excluded: kind, pattern, low and high.")


@router.get("/collections/{name}/traps", response=or_error(Traps, 409))
def list_traps(request: HttpRequest, name: str, chosen: Query[Domains]) -> dict[str, Any]:
    """The largest 500. It gives 409 until the jobs under way have ended."""
    collection, scope = collection_named(name), Scope.of(chosen.dict())
    if job := job_ahead_of_clusters(collection):
        raise NotReady(job)
    results = [
        vars(found)
        | {"id": key, "count": found.urls, "decision": decision and decision.pk}
        | {"pattern": mask_credentials(found.pattern)}
        | {"examples": list(map(mask_credentials, found.examples))}
        for key, found, decision in traps.listed_traps(collection)
        if not scope.reason("/".join(found.pattern.split("/", 3)[:3]), None)
    ]
    note = "" if results else without_traps(has_responses(collection))
    if traps.has_unsearched_hosts(collection):
        note = "A site is too large for this route to list its traps. The export has them."
    return {"results": results, "note": note}


@router.post(
    "/collections/{name}/traps/{id}/exclude",
    auth=Bearer(*REVIEW, "review.add_decision"),
    response=or_error(Decision, 409, status=201),
)
def exclude_trap(request: HttpRequest, name: str, id: Id) -> Status:
    """It is a standing decision, which the next clustering run carries out."""
    decision = traps.exclude_trap(collection_named(name), str(id), caller(request))
    return Status(201, decision_numbered(decision.pk))


@router.get("/collections/{name}/rules", auth=Bearer(*BROWSE), response=or_error(CrawlRules))
def get_rules(request: HttpRequest, name: str) -> dict[str, Any]:
    """What the next crawl need not request."""
    collection = collection_named(name)
    # A pattern with a password is not given out, and without it would catch other URLs.
    excluded = [
        traps.trap_of(decision)._asdict()
        for decision in traps.exclusions(collection)
        if mask_credentials(decision.pattern) == decision.pattern
    ]
    return {"rules": intended_rules(collection).to_json(), "traps": excluded}
