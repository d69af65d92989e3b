"""The keys by which records are compared."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from dedupsite.readers.batch import Batch, Detail
from filters import InvalidURL, canonical_url
from filters.absolute import absolute_url, has_scheme, starts_with_host
from filters.fingerprints import fingerprint, fingerprint_of_fields
from filters.phrases import gettext_noop
from filters.requests import request_key
from filters.rules import Rules

NO_SCHEME = gettext_noop("no scheme, so read as https (http on port 80)")
RELATIVE = gettext_noop("relative, so resolved against the base")
AMPERSAND = gettext_noop("holds a literal &amp;, which was kept and may be an HTML leftover")
BY_TEXT = gettext_noop("no URL, so compared by its text")
_COMPLETE = ("https://", "http://")


@dataclass(slots=True)
class KeyedBatch:
    """A batch with each record's canonical URL and fingerprint, both empty for a rejection.

    A document without a URL has an empty canonical URL, and its text's digest as its fingerprint.
    """

    batch: Batch
    canonicals: list[str]
    fingerprints: list[bytes]
    notes: Counter[str]  # How many records each of the notes above applies to.


def key_batch(
    batch: Batch,
    rules: Rules,
    base: str | None = None,
    digest: Callable[[str], bytes] = fingerprint,
) -> KeyedBatch:
    """Work out the keys, and add the records that are not valid URLs to the batch's rejections.

    A caller that stores nothing, and holds the canonical URLs anyway, can give a cheaper `digest`.
    """
    rejections, notes = batch.rejections, Counter[str]()
    canonical = rules.canonical if rules.steps else canonical_url
    canonicals = [""] * len(batch)
    for index, text in enumerate(batch.texts):
        if index in rejections:
            continue
        try:
            if text.startswith(_COMPLETE) and "&amp;" not in text:
                canonicals[index] = canonical(text)
            elif not text and index in batch.details and batch.details[index].document:
                notes[BY_TEXT] += 1
            else:
                canonicals[index] = canonical(absolute_url(text, base))
                notes.update(notes_on(text, base))
        except InvalidURL as error:
            rejections[index] = str(error)
    fingerprints = [digest(url) if url else b"" for url in canonicals]
    for index, detail in batch.details.items():
        if canonicals[index] and is_request(detail):
            fingerprints[index] = request_key(
                detail.method, canonicals[index], detail.body, detail.content_type
            )
        elif detail.document and not canonicals[index] and index not in rejections:
            fingerprints[index] = text_digest(detail.document.text)
    return KeyedBatch(batch, canonicals, fingerprints, notes)


def text_digest(text: str) -> bytes:
    """Return the 16 bytes that stand for a text. No URL or request has the same."""
    return fingerprint_of_fields([b"text", text.encode()])


def is_request(detail: Detail) -> bool:
    """Say whether the record is more than a GET of its URL."""
    return detail.method != "GET" or bool(detail.body)


def notes_on(text: str, base: str | None) -> list[str]:
    """Return what a person should know about how a valid record's text was taken."""
    if not text:
        return [BY_TEXT]
    notes = [AMPERSAND] if "&amp;" in text else []
    if not has_scheme(text):
        notes.append(NO_SCHEME if starts_with_host(text, bool(base)) else RELATIVE)
    return notes
