"""A page that is too large to hold is left out of its record, which keeps its URL."""

from dedupsite.readers.batch import Detail
from dedupsite.readers.fields.responses import as_partial, response_in
from dedupsite.readers.fields.url_column import plain_name
from dedupsite.readers.parts import Part
from dedupsite.readers.storable import unused_name
from filters.messages import Message
from filters.responses import Response

# Stands in a column for a page that was too long even to read. It is told by its identity.
OMITTED: str = type("Omitted", (str,), {})("…")
_RESPONSE_BODIES = ("responsebody", "responseraw", "response")


def is_response_body(name: str, method: object) -> bool:
    """Say whether a column has what the server sent. A POST's `body` may be the request's."""
    plain = plain_name(name)
    return plain in _RESPONSE_BODIES or (plain == "body" and method in (None, "GET"))


def noted(detail: Detail, line: int, cause: object, part: Part) -> Detail:
    """Say in a column, and once in a warning, why a record has no document."""
    note = Message("no document, because {cause}", cause=cause)
    warning = Message(
        "record {number} has {cause}; any others have a note", number=line, cause=note
    )
    part.warn(warning, "payload")
    return detail._replace(columns={**detail.columns, unused_name("note", detail.columns): note})


def unjudged(detail: Detail, part: Part) -> Detail:
    """Make its response, if responses are wanted, no evidence of what the page holds."""
    if not part.responses:
        return detail
    response = detail.response or response_in(detail.columns) or Response()
    return detail._replace(response=as_partial(response))
