"""The shapes that several routes share."""

from typing import Literal

from ninja import Field, Schema
from pydantic import BaseModel, ConfigDict, field_validator

from filters.messages import worded
from similarity.keep import PURPOSES
from similarity.pages.kinds import KINDS

Purpose = Literal[PURPOSES]  # type: ignore[valid-type]
PageKind = Literal[KINDS]  # type: ignore[valid-type]


class Body(BaseModel):
    """A request's JSON. A misspelt field is an error, so that no default applies by accident."""

    model_config = ConfigDict(strict=True, extra="forbid")


class Response(Schema):
    status: int | None = Field(description="0 if the fetch failed.")
    type: str
    redirect: str
    canonical: str
    digest: str
    title: str
    noindex: bool
    time: str = Field(description="As YYYYMMDDhhmmss, or empty.")


class Page(Schema):
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")


class ListPage(Page):
    warning: str = Field("", description="Only if it is not whole, or a scope matches nothing.")


class Job(Schema):
    id: int
    kind: str
    state: Literal["waiting", "running", "done", "failed", "cancelled"]
    percent: int
    message: str = Field(description="Why it waits or failed.")

    @field_validator("message", mode="before")
    @classmethod
    def _worded(cls, message: str) -> str:
        return api_wording(message)


def api_wording(message: object) -> str:
    """In English, with an option as the field that sets it."""
    return worded(str(message), option="`{}`")


class Scope(BaseModel):
    """A URL must pass every option that is given, by any one of its values."""

    domain: list[str] = Field([], description="With its subdomains, on any port.")
    match: list[str] = Field([], description="Globs for the URL or its path, such as `/blog/*`.")
    exclude: list[str] = Field([], description="Globs, as for `match`.")
    no_static: bool = False
    with_params: bool = False
    status: list[str] = Field([], description="Such as `200`, `3xx` or `400-499`.")
    type: list[str] = Field([], description="Such as `text/html`, `image/*` or `pdf`.")


class Selection(Scope):
    q: str = Field("", description="A search: a domain, `/prefix`, `?parameter` or words.")
    kind: PageKind | None = Field(None, description="Only the URLs of this kind of page.")
