"""The keys by which records are compared."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from dedupsite.readers.batch import UNKNOWN_BODY, Batch, Detail
from filters import InvalidURL, canonical_url
from filters.messages import gettext_noop
from filters.rules import Rules
from filters.urls.absolute import absolute_url, has_scheme, starts_with_host
from filters.urls.canonical import plain_canonicals
from filters.urls.fingerprints import fingerprint, fingerprint_of_fields

NO_SCHEME = gettext_noop("no scheme, so read as https (http on port 80)")
RELATIVE = gettext_noop("relative, so resolved against the base")
AMPERSAND = gettext_noop("holds a literal &amp;, which was kept and may be an HTML leftover")
BY_TEXT = gettext_noop("no URL, so compared by its text")
NO_BODY = gettext_noop("the file leaves out its body, so it matches no other request")
_COMPLETE = ("https://", "http://")
_LONGEST_OWN_KEY = 200  # Beyond it, a fingerprint saves enough memory to be worth its time.


@dataclass(slots=True)
class CanonicalBatch:
    """A batch with each record's canonical URL: empty for a rejection, or where it has no URL."""

    batch: Batch
    canonicals: list[str]
    notes: Counter[str]  # How many records each of the notes above applies to.


@dataclass(slots=True)
class KeyedBatch(CanonicalBatch):
    """A rejection's fingerprint is empty. That of a document without a URL is its text's digest."""

    fingerprints: list[bytes]


def key_batch(batch: Batch, rules: Rules, base: str | None = None) -> KeyedBatch:
    """As `canonical_batch`, with the fingerprints."""
    parsed = canonical_batch(batch, rules, base)
    fingerprints = [fingerprint(url) if url else b"" for url in parsed.canonicals]
    for index, digest in _other_keys(parsed):
        fingerprints[index] = digest
    return KeyedBatch(batch, parsed.canonicals, parsed.notes, fingerprints)


def memory_keys(parsed: CanonicalBatch) -> list[str | bytes]:
    """Return keys that are equal where the fingerprints are, and faster for never being stored.

    A rejection's is the empty string.
    """
    keys = list[str | bytes](urls := parsed.canonicals)
    if max(map(len, urls), default=0) > _LONGEST_OWN_KEY:
        keys = [url if len(url) <= _LONGEST_OWN_KEY else fingerprint(url) for url in urls]
    for index, digest in _other_keys(parsed):
        keys[index] = digest
    return keys


def canonical_batch(batch: Batch, rules: Rules, base: str | None = None) -> CanonicalBatch:
    """Work out the canonical URLs, and add the invalid records to the batch's rejections."""
    rejections, notes = batch.rejections, Counter[str]()
    canonical = rules.canonical if rules.steps else canonical_url
    canonicals, left = (
        ([""] * len(batch), range(len(batch))) if rules.steps else plain_canonicals(batch.texts)
    )
    for index in rejections:
        canonicals[index] = ""
    for index in left:
        if index in rejections:
            continue
        text = batch.texts[index]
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
    for index, detail in batch.details.items():
        if detail.content_type == UNKNOWN_BODY and index not in rejections:
            notes[NO_BODY] += 1
    return CanonicalBatch(batch, canonicals, notes)


def _other_keys(parsed: CanonicalBatch) -> Iterator[tuple[int, bytes]]:
    """Yield the fingerprints of the records that a URL alone does not identify."""
    if not parsed.batch.details:
        return
    from filters.requests import request_key

    for index, detail in parsed.batch.details.items():
        if (url := parsed.canonicals[index]) and is_request(detail):
            yield index, request_key(detail.method, url, detail.body, detail.content_type)
        elif detail.document and not url and index not in parsed.batch.rejections:
            yield index, text_digest(detail.document.text)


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
