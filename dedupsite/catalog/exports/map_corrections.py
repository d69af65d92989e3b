"""People's corrections of a migration map. Each commits together with the map's counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.contrib.auth.models import User
from django.utils.translation import gettext_noop

from dedupsite.catalog.exports.map_pages import MapEntry, map_entries, url_key, whole_counts
from dedupsite.catalog.models import MappedPage, MapTarget, MigrationMap
from dedupsite.db.transactions import short_transaction
from dedupsite.writers import ExportFailed
from filters import InvalidURL, canonical_url
from filters.messages import Message
from filters.urls.spelling import mask_credentials
from similarity.migration.moves import Move
from similarity.pages.forms import without_tracking

_SHOWN_CHARACTERS = 200


class WrongCorrection(ValueError):
    """Nothing was changed. The message says why."""


def map_entry(found: MigrationMap, page_key: bytes) -> MapEntry:
    """Return the old page whose URL has this key. Raises ExportFailed and WrongCorrection."""
    whole_counts(found)
    pages = MappedPage.objects.filter(map=found, url_key=page_key)
    for entry in map_entries(found, pages.values_list("number", flat=True)[:1]):
        return entry
    raise WrongCorrection(gettext_noop("the map has no such old page"))


def correct_move(found: MigrationMap, page_key: bytes, to: str | None, user: User) -> MapEntry:
    """Give the page a target, or with None no redirect. To say the same again changes nothing."""
    with _changing(found, page_key) as entry:
        target = "" if to is None else _checked_target(found, entry.matched, to.strip())
        if not entry.correction or entry.correction.to != target:
            found.corrections.filter(number=entry.number).delete()
            url = entry.matched.page.url
            found.corrections.create(url=url, to=target, number=entry.number, user=user)
    return map_entry(found, page_key)


def undo_correction(found: MigrationMap, page_key: bytes) -> MapEntry:
    with _changing(found, page_key) as entry:
        found.corrections.filter(number=entry.number).delete()
    return map_entry(found, page_key)


@contextmanager
def _changing(found: MigrationMap, page_key: bytes) -> Iterator[MapEntry]:
    with short_transaction():
        locked = MigrationMap.objects.select_for_update().filter(pk=found.pk).first()
        if locked is None:
            raise ExportFailed(gettext_noop("the upload was removed"))
        counts, before = whole_counts(locked), map_entry(locked, page_key)
        yield before
        after = map_entry(locked, page_key)
        counts.add(before.move, before.state, -1)
        counts.add(after.move, after.state)
        MappedPage.objects.filter(map=found, number=after.number).update(state=after.state)
        MigrationMap.objects.filter(pk=found.pk).update(counts=asdict(counts))


def target_keys(url: str) -> list[bytes]:
    """Return those under which a URL is looked for, the most exact first. Raises InvalidURL."""
    canonical = canonical_url(url)
    is_route = url.partition("#")[2].startswith(("/", "!"))  # Without it, it is another page.
    return [*map(url_key, [url] if is_route else [url, canonical, without_tracking(canonical)])]


def _checked_target(found: MigrationMap, move: Move, url: str) -> str:
    """Return the best URL of the new page. The map redirects none of those, so no chain forms."""
    shown = _shown(url)
    try:
        keys = target_keys(url)
    except InvalidURL as error:
        raise WrongCorrection(
            Message("“{url}” is not a whole URL: {cause}", url=shown, cause=error)
        ) from None
    known = {own.url_key: own for own in MapTarget.objects.filter(map=found, url_key__in=keys)}
    target = next((known[key] for key in keys if key in known), None)
    if target is None:
        raise WrongCorrection(Message("“{url}” is not in the new upload", url=shown))
    if not target.page:
        raise WrongCorrection(Message("“{url}” gives no page in the new upload", url=shown))
    if target.redirects:
        is_loop = canonical_url(target.page) in (canonical_url(a.url) for a in move.addresses)
        raise WrongCorrection(
            Message("“{url}” redirects back to this page, so that would make a loop", url=shown)
            if is_loop
            else Message(
                "“{url}” redirects to {page}, so that would make a chain; choose the latter",
                url=shown,
                page=_shown(target.page),
            )
        )
    rows = list(move.corrected(target.page).rows())
    if not any(row["to"] for row in rows):
        raise WrongCorrection(
            Message("it cannot lead to {url}: {cause}", url=shown, cause=rows[0]["reason"])
        )
    return target.page


def _shown(url: str) -> str:
    return mask_credentials(url)[:_SHOWN_CHARACTERS]
