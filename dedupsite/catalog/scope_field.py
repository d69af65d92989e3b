"""A scope's options as one form field, for the list of URLs and for schedules."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.kind_words import kind_label
from dedupsite.dedup.scope import InvalidScope, Scope
from dedupsite.language.wording import translate

_LISTS = {
    "domain": (_("Domains"), "example.com"),
    "match": (_("Matching"), "/blog/* *login*"),
    "exclude": (_("Not matching"), "*.pdf"),
    "status": (_("Status"), "200 3xx"),
    "type": (_("Content type"), "html image/*"),
}
_SWITCHES = {"no_static": _("No static files"), "with_params": _("Only with parameters")}


def scope_in(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return the options as they were typed. Spaces part the values in a box."""

    def typed(name: str) -> list[str]:
        key = prefix + name
        return " ".join(
            data.getlist(key) if isinstance(data, QueryDict) else [data.get(key, "")]
        ).split()

    given: dict[str, Any] = {name: typed(name) for name in _LISTS}
    given |= {name: typed(name) not in ([], ["0"], ["false"]) for name in _SWITCHES}
    return {name: value for name, value in given.items() if value}


def selection_in(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return a scope's options, and any kind and search."""
    typed = {name: data.get(name, "").strip() for name in ("kind", "q")}
    return scope_in(data) | {name: value for name, value in typed.items() if value}


def query_pairs(given: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The reverse of `selection_in`."""
    lists = {n: ["1"] if v is True else [v] if isinstance(v, str) else v for n, v in given.items()}
    return [(name, value) for name, values in lists.items() for value in values]


def scope_boxes(given: Mapping[str, Any], prefix: str = "") -> SafeString:
    lists = [(n, label, hint, " ".join(given.get(n, ()))) for n, (label, hint) in _LISTS.items()]
    switches = [(name, label, given.get(name)) for name, label in _SWITCHES.items()]
    context = {"prefix": prefix, "lists": lists, "switches": switches}
    return render_to_string("catalog/scope_boxes.html", context)


def scope_words(given: Mapping[str, Any]) -> str:
    words = [f"{_LISTS[n][0]}: {' '.join(given[n])}" for n in _LISTS if n in given]
    words += [str(label) for name, label in _SWITCHES.items() if name in given]
    if "kind" in given:
        words.append(f"{_('Kind of page')}: {kind_label(given['kind'])}")
    return " · ".join([*words, f"“{given['q']}”"] if "q" in given else words)


class _Boxes(forms.Widget):
    use_fieldset = True

    def value_from_datadict(self, data: Any, files: Any, name: str) -> dict[str, Any]:
        return scope_in(data, f"{name}-")

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        return scope_boxes(value or {}, f"{name}-")

    def id_for_label(self, id_: str) -> str:
        return ""


class ScopeField(forms.Field):
    widget = _Boxes
    shown = staticmethod(scope_words)

    def __init__(self) -> None:
        super().__init__(label=_("Scope"), required=False)

    def to_python(self, value: Any) -> dict[str, Any]:
        try:
            return Scope.of(value or {}).to_json()
        except InvalidScope as error:
            raise forms.ValidationError(capfirst(translate(error))) from None
