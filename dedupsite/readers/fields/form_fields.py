"""What a form's fields show, as the words of an outline."""

import re

from dedupsite.readers.fields.html_tags import ATTRIBUTES
from filters.outlines import PASSWORD, TEXT_FIELD, VALUE
from filters.urls.fingerprints import fingerprint

_START_TAG = re.compile(rf"<\w+{ATTRIBUTES}>?")
_OPTION = re.compile(rf"(?i)<option({ATTRIBUTES})>?([^<]*+)")
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s>]*+))["']?)?""")
_NOT_SHOWN = ("hidden", "submit", "button", "reset", "image", "file")


def flattened(name: str, markup: str) -> str:
    """Return markup that shows what this element does, and that is cheap to parse."""
    if name not in ("textarea", "select", "iframe") or not (start := _START_TAG.match(markup)):
        return ""
    inner = markup[start.end() :]
    if name == "textarea":
        text = re.split(r"(?i)</textarea(?=[\s/>])", inner)[0]
        return f"<textarea>{text.replace('<', '&lt;')}</textarea>"
    if name == "iframe":
        attributes = _attributes(start[0][len("<iframe") :])
        return f"<embed src={_quoted(attributes.get('src') or attributes.get('data-src', ''))}>"
    # With none selected, a browser shows the first.
    options = [(_attributes(own), label.strip()) for own, label in _OPTION.findall(inner)]
    chosen = [option for option in options if "selected" in option[0]] or options[:1]
    shown = " ".join(label or own.get("value", "") for own, label in chosen)
    offered = fingerprint("\n".join(label for _, label in options)).hex()[:8]
    values = " ".join(own.get("value", "") for own, _ in chosen if "?" not in own.get("value", ""))
    return f"<input type=select value={_quoted(f'{shown} {values} {offered}')}>"


def field_words(attributes: dict[str, str]) -> str:
    """Return what an `input` element with these attributes adds to its block."""
    kind, value = attributes.get("type", "").lower(), attributes.get("value", "")
    if kind in _NOT_SHOWN:
        return " "
    if kind == "password":
        return f" {PASSWORD} "
    if kind in ("checkbox", "radio"):
        return _holding(f"{attributes.get('name', '')} {value}") if "checked" in attributes else " "
    return ("" if kind == "select" else f" {TEXT_FIELD} ") + _holding(value) * bool(value.strip())


def _holding(value: str) -> str:
    return f" {VALUE}{'_'.join(value.replace('&nbsp;', ' ').split())} "


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): "".join(values) for name, *values in reversed(_ATTRIBUTE.findall(text))}


def _quoted(value: str) -> str:
    """Entities stay as they are, for the parser to read."""
    return '"' + value.replace('"', "&quot;").replace("<", "&lt;") + '"'
