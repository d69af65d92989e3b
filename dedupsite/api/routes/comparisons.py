"""Comparing two uploads, and reading what changed."""

from itertools import islice
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.errors import HttpError

from dedupsite.api.access import BROWSE, Bearer
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.paging import Paging, cursor_in
from dedupsite.api.schemas import Body, Job, Page
from dedupsite.catalog import exports, models
from similarity.changes.kinds import CHANGES

router = Router(tags=["Comparisons"], auth=Bearer(*BROWSE, "catalog.view_upload"))


class NewComparison(Body):
    old: Id = Field(description="An upload's id.")
    new: Id


class Comparison(Schema):
    id: int
    old: int = Field(validation_alias="old_id")
    new: int = Field(validation_alias="new_id")
    counts: dict[str, int] | None = Field(description="By change. Null until its job is done.")
    current: bool = Field(description="False if the rules or the uploads have changed since.")
    job: Job | None

    @staticmethod
    def resolve_current(comparison: models.Comparison) -> bool:
        return exports.is_current(comparison)


class ChangePaging(Paging):
    change: Literal[CHANGES] | None = None  # type: ignore[valid-type]


class Change(Schema):
    url: str
    change: str
    to: str = Field("", description="Only for a move.")
    method: str = Field("", description="Only for a request that is more than a GET.")
    note: str = ""
    diff: list[str] = Field(
        [], description="The lines that went, after `- `, and came, after `+ `."
    )


class Changes(Page):
    results: list[Change]


@router.post("/collections/{name}/comparisons", response=or_error(Comparison, 400, 409, status=202))
def start_comparison(request: HttpRequest, name: str, body: NewComparison) -> Status:
    """Queue the job, unless these two have been compared and nothing has changed since."""
    uploads = collection_named(name).uploads.all()
    old, new = (numbered(uploads, pk) for pk in (body.old, body.new))
    return Status(202, exports.start_comparison(old, new))


@router.get("/comparisons/{id}", response=or_error(Comparison))
def get_comparison(request: HttpRequest, id: Id) -> models.Comparison:
    return _comparison(id)


@router.get("/comparisons/{id}/changes", response=or_error(Changes, 409), exclude_unset=True)
def list_changes(request: HttpRequest, id: Id, paging: Query[ChangePaging]) -> dict[str, Any]:
    """Those of one kind, or of each kind in turn. It gives 409 until the job is done."""
    comparison = _comparison(id)
    if not comparison.counts:
        raise HttpError(409, f"its job is {comparison.job.state if comparison.job else 'gone'}")
    (passed,), results, total = cursor_in(paging, 1) or (0,), list[dict[str, Any]](), 0
    for change in [paging.change] if paging.change else CHANGES:
        rows = exports.changes_after(comparison, change, max(0, passed - total))
        results += islice(rows, paging.limit - len(results))
        total += comparison.counts[change]
    passed = max(0, passed) + len(results)
    return {"results": results, "next": str(passed) if passed < total else None}


def _comparison(pk: int) -> models.Comparison:
    live = models.Comparison.objects.filter(new__collection__name_digest__isnull=False)
    return numbered(live, pk)
