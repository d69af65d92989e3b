"""Reads the item settings, and from an item what they name."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from itemadapter import ItemAdapter
from scrapy.settings import BaseSettings

from dedupsite.frontier.scrapy.fingerprinter import RequestFingerprinter
from filters.record_keys import field_value, key_text, record_key, text_in
from filters.urls.fingerprints import fingerprint_of_fields

SEEN = b"1"  # The value of a key that has no fields to watch.


class Identity(NamedTuple):
    key: bytes | None
    value: bytes
    text: str


class ItemFields:
    """Raises ValueError for a wrong setting."""

    def __init__(self, settings: BaseSettings) -> None:
        self.key = _names(settings, "DEDUPSITE_ITEM_KEY")
        self._changes = _names(settings, "DEDUPSITE_ITEM_CHANGES")
        texts = _names(settings, "DEDUPSITE_ITEM_TEXT")
        if len(texts) > 1:
            raise ValueError(f"DEDUPSITE_ITEM_TEXT names one field, not {len(texts)}")
        if self._changes and not self.key:
            raise ValueError("DEDUPSITE_ITEM_CHANGES needs DEDUPSITE_ITEM_KEY")
        if not (self.key or texts):
            raise ValueError("DedupPipeline needs DEDUPSITE_ITEM_KEY or DEDUPSITE_ITEM_TEXT")
        self.text = texts[0] if texts else ""
        self._all = (*self.key, *self._changes, *texts)
        # Without a collection's advice, which would change the keys from run to run.
        self._rules = RequestFingerprinter(settings)._rules
        self._unseen = set(self._all)

    def identify(self, item: Any) -> Identity:
        record = self._record(item)
        self._unseen -= {name for name in self._unseen if field_value(record, name) is not None}
        key = record_key(record, self.key, self._rules) if self.key else None
        parts = [
            part.encode(errors="surrogatepass")
            for name in self._changes
            for part in (name, key_text(field_value(record, name), self._rules))
        ]
        text = text_in(field_value(record, self.text)) if self.text else ""
        return Identity(key, fingerprint_of_fields(parts) if parts else SEEN, text.strip())

    def never_seen(self) -> list[str]:
        """The fields that no item has had so far."""
        return sorted(self._unseen)

    def _record(self, item: Any) -> dict[str, Any]:
        fields = ItemAdapter(item).items() if ItemAdapter.is_item(item) else ()
        return {
            str(name): _plain(value)
            for name, value in fields
            if any(f"{wanted}.".startswith(f"{name}.") for wanted in self._all)
        }


def _names(settings: BaseSettings, setting: str) -> list[str]:
    """Their order does not count."""
    given = settings.get(setting)
    if given is None or given == "":
        return []
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple | set | frozenset) or not all(
        isinstance(name, str) and name.strip() for name in names
    ):
        raise ValueError(f"{setting} must be a field's name or a list of names, not {given!r}")
    return sorted({name.strip() for name in names})


def _plain(value: Any) -> Any:
    """Nested items become dicts. A set's order would differ from process to process."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping) or ItemAdapter.is_item(value):
        fields = value if isinstance(value, Mapping) else ItemAdapter(value)
        return {str(name): _plain(each) for name, each in fields.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=repr)
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
