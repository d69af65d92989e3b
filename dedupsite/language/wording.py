"""Words a message for a page, which has boxes where a command has options."""

import re
from typing import Any

from django.utils.translation import gettext, gettext_noop

from filters.messages import Message, worded

_BOXES = {
    "base": gettext_noop("Base"),
    "column": gettext_noop("Column"),
    "encoding": gettext_noop("Encoding"),
    "format": gettext_noop("Format"),
}
# The other formats have names that no language changes.
_FORMATS = {
    "bookmarks": gettext_noop("Bookmarks"),
    "documents": gettext_noop("Documents"),
    "feed": gettext_noop("RSS or Atom feed"),
    "list": gettext_noop("Plain list"),
    "log": gettext_noop("Access log"),
    "python": gettext_noop("Python list"),
    "shortcut": gettext_noop("Internet shortcut"),
    "sitemap": gettext_noop("Sitemap"),
    "text": gettext_noop("Text with URLs in it"),
}
_SPELLINGS = {"burp": "Burp", "jsonl": "JSON Lines", "parquet": "Parquet"}
# Phrases that are stored in a report, or were stored by version 1, have an option without braces.
_OPTION = re.compile(
    r"\{?--(?:format\}? (csv|documents|jsonl|list|text)|(base|column|encoding|format))(?![a-z])\}?"
)
_UNNAMED_COLUMN = re.compile(r"\bcolumn ([0-9]+)\b")


def translate(message: object) -> str:
    """It takes an exception too. A sentence that is none of ours stays as it is."""
    return worded(_with_page_values(str(message)), lambda code: _OPTION.sub(_box, gettext(code)))


def format_name(name: str) -> str:
    return gettext(_FORMATS[name]) if name in _FORMATS else _SPELLINGS.get(name, name.upper())


def column_name(name: str) -> str:
    """A reader numbers the columns that have no heading."""
    return _UNNAMED_COLUMN.sub(lambda found: gettext("column %s") % found[1], name)


def _box(option: re.Match[str]) -> str:
    if option[1]:
        return gettext("the format “%s”") % format_name(option[1])
    return gettext("the “%s” box") % gettext(_BOXES[option[2]])


def _with_page_values(message: Any) -> Any:
    if isinstance(message, list):
        return list(map(_with_page_values, message))
    if not isinstance(message, Message):
        return message
    values = {name: _with_page_values(value) for name, value in message.values.items()}
    values |= {name: column_name(values[name]) for name in values.keys() & {"column", "names"}}
    if "{--format}" in message.code and "named" in values:
        values["named"] = format_name(values["named"])
    if "evident" in values:
        values["evident"] = format_name(values["evident"])
    return Message(message.code, **values)
