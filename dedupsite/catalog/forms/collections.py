"""A collection's name, its rules and its exports."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.collections import validate_name
from dedupsite.catalog.export_kinds import WHAT
from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import SWITCH_LABELS
from dedupsite.catalog.what_select import WhatSelect
from dedupsite.language.wording import translate
from dedupsite.writers import FORMATS
from filters.rules import Rules
from filters.rules.scopes import InvalidRule
from filters.urls.fingerprints import fingerprint


class CollectionForm(forms.ModelForm):
    class Meta:
        model = Collection
        fields = ["name"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        validate_name(name)
        if Collection.objects.named(name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(_("A collection of this name exists already."))
        self.instance.name_digest = fingerprint(name)
        return name


class RulesForm(forms.Form):
    ignore = forms.MultipleChoiceField(
        required=False, choices=SWITCH_LABELS.items(), widget=forms.CheckboxSelectMultiple
    )
    parameters = forms.CharField(
        required=False,
        max_length=1_000_000,
        widget=forms.Textarea(attrs={"rows": 6, "placeholder": "ref\nsort_*\nlang@example.com"}),
    )
    on_hosts = forms.CharField(
        required=False,
        max_length=1_000_000,
        widget=forms.Textarea(attrs={"rows": 3, "placeholder": "trailing-slash@example.com"}),
    )
    url = forms.CharField(required=False, max_length=32 * 1024)

    @staticmethod
    def values_of(rules: Rules) -> dict[str, Any]:
        return {
            "ignore": sorted(rules.switches),
            "parameters": "\n".join(rules.to_json()["parameters"]),
            "on_hosts": "\n".join(rules.on_hosts),
        }

    def clean_parameters(self) -> Rules:
        return _parsed(parameters=self.cleaned_data["parameters"].split())

    def clean_on_hosts(self) -> Rules:
        return _parsed(switches=self.cleaned_data["on_hosts"].split())

    def rules(self) -> Rules:
        data = self.cleaned_data
        return Rules(frozenset(data["ignore"])).union(data["parameters"], data["on_hosts"])


def _parsed(**written: Any) -> Rules:
    try:
        return Rules.of(**written)
    except InvalidRule as error:
        raise forms.ValidationError(translate(error)) from None


class ExportForm(forms.Form):
    what = forms.ChoiceField(
        label=_("Records"),
        choices=[(name, _(what.label)) for name, what in WHAT.items()],
        widget=WhatSelect,
    )
    format = forms.ChoiceField(
        label=_("Format"),
        choices=[(name, _(form.label)) for name, form in FORMATS.items()],
        initial="csv",
    )
    upload = forms.IntegerField(required=False, widget=forms.HiddenInput)
