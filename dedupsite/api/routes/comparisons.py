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
from dedupsite.catalog.ignored_text import save_ignored_text
from similarity.changes.kinds import CHANGES

router = Router(tags=["Comparisons"], auth=Bearer(*BROWSE, "catalog.view_upload"))


class NewComparison(Body):
    old: Id = Field(description="An upload's id.")
    new: Id


class Comparison(Schema):
    id: int
    old: int = Field(validation_alias="old_id")
    new: int = Field(validation_alias="new_id")
    counts: dict[str, int] | None = Field(
        description="Of URLs, by change. Null until its job is done."
    )
    page_counts: dict[str, int] | None = Field(
        description="The same of pages. Null too if it has no list by page."
    )
    site_changes: int | None = Field(description="How many site-wide changes it has.")
    current: bool = Field(
        description="False if the rules, the uploads or the text to ignore have changed since,"
        " or an earlier version worked it out."
    )
    job: Job | None

    @staticmethod
    def resolve_current(comparison: models.Comparison) -> bool:
        return exports.is_current(comparison)


class ChangePaging(Paging):
    change: Literal[CHANGES] | None = None  # type: ignore[valid-type]
    by: Literal["url", "page"] = "url"


class Change(Schema):
    url: str
    change: str
    to: str = Field("", description="Only for a move.")
    method: str = Field("", description="Only for a request that is more than a GET.")
    note: str = ""
    diff: list[str] = Field(
        [], description="The lines that went, after `- `, and came, after `+ `."
    )
    aliases: list[str] = Field([], description="Only by page: the page's other URLs.")


class Changes(Page):
    results: list[Change]


class SiteChange(Schema):
    site: str
    what: str = Field(description="`template`, `counter`, `link parameter` or `field`.")
    old: str
    new: str
    pages: int
    varies: bool = Field(description="Its pages have other texts there, and these are an example.")
    example: str = Field(description="The URL of one of the pages.")


class SiteChanges(Page):
    results: list[SiteChange]


class IgnoredText(Body):
    patterns: list[str] = Field(description="Regular expressions.", examples=[[r"\d+ views"]])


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
    return _listed(_comparison(id), paging.by, paging.change, paging)


@router.get("/comparisons/{id}/site-changes", response=or_error(SiteChanges, 409))
def list_site_changes(request: HttpRequest, id: Id, paging: Query[Paging]) -> dict[str, Any]:
    """What changed in a template or on many pages, and so counts for no page."""
    return _listed(_comparison(id), exports.BY_SITE, None, paging)


@router.get(
    "/collections/{name}/ignored-text", auth=Bearer(*BROWSE), response=or_error(IgnoredText)
)
def get_ignored_text(request: HttpRequest, name: str) -> dict[str, Any]:
    """What the collection's comparisons leave out."""
    return {"patterns": collection_named(name).ignored_text}


@router.post(
    "/collections/{name}/ignored-text",
    auth=Bearer(*BROWSE, "catalog.change_collection"),
    response=or_error(IgnoredText, 400, 409),
)
def change_ignored_text(request: HttpRequest, name: str, body: IgnoredText) -> dict[str, Any]:
    """Replace the list. Comparisons made with another are then not `current`."""
    return {"patterns": save_ignored_text(collection_named(name).pk, body.patterns)}


def _listed(
    comparison: models.Comparison, by: str, only: str | None, paging: Paging
) -> dict[str, Any]:
    if not (counts := exports.counts_by(comparison, by)):
        raise HttpError(409, _why_no_list(comparison))
    (passed,), results, total = cursor_in(paging, 1) or (0,), list[dict[str, Any]](), 0
    for change in [only] if only else counts if by == exports.BY_SITE else CHANGES:
        rows = exports.changes_after(comparison, change, max(0, passed - total), by)
        results += islice(rows, paging.limit - len(results))
        total += counts[change]
    passed = max(0, passed) + len(results)
    return {"results": results, "next": str(passed) if passed < total else None}


def _why_no_list(comparison: models.Comparison) -> str:
    if not comparison.counts:
        if (job := comparison.job) and job.state == "failed":
            return f"its job failed: {job.message}"
        return f"its job is {job.state if job else 'gone'}"
    if comparison.format < exports.COMPARISON_FORMAT:
        return "an earlier version stored it, with lists by URL only; compare the uploads again"
    most = exports.MAX_BARE_URLS_BY_PAGE
    return f"over {most:,} of its URLs have no response, so it has lists by URL only"


def _comparison(pk: int) -> models.Comparison:
    live = models.Comparison.objects.filter(new__collection__name_digest__isnull=False)
    return numbered(live, pk)
