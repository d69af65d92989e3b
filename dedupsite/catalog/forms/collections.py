"""A collection's name, its rules and its exports."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.collections import validate_name
from dedupsite.catalog.exports.tables import WHAT
from dedupsite.catalog.exports.writers import FORMATS
from dedupsite.catalog.models import Collection
from dedupsite.language.stored import translate_stored
from filters.fingerprints import fingerprint
from filters.rules import InvalidRule, Parameter, Rules

_SWITCH_LABELS = {
    "trackers": _("Trackers: utm_*, gclid, fbclid, spm and the like"),
    "sessions": _("Session ids, ;jsessionid= too"),
    "scheme": _("http or https"),
    "www": _("A leading www."),
    "trailing-slash": _("A trailing slash"),
    "index-files": _("Index files, such as index.html"),
    "path-case": _("Letter case in the path"),
    "routes": _("Routes: #/… and #!…"),
}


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
        required=False, choices=_SWITCH_LABELS.items(), widget=forms.CheckboxSelectMultiple
    )
    parameters = forms.CharField(
        required=False,
        max_length=100_000,
        widget=forms.Textarea(attrs={"rows": 6, "placeholder": "ref\nsort_*\nlang@example.com"}),
    )
    url = forms.CharField(required=False, max_length=32 * 1024)

    @staticmethod
    def values_of(rules: Rules) -> dict[str, Any]:
        stored = rules.to_json()
        return {"ignore": stored["ignore"], "parameters": "\n".join(stored["parameters"])}

    def clean_parameters(self) -> frozenset[Parameter]:
        try:
            return frozenset(map(Parameter.parse, self.cleaned_data["parameters"].split()))
        except InvalidRule as error:
            raise forms.ValidationError(translate_stored(str(error))) from None

    def rules(self) -> Rules:
        return Rules(frozenset(self.cleaned_data["ignore"]), self.cleaned_data["parameters"])


class ExportForm(forms.Form):
    what = forms.ChoiceField(label=_("Records"), choices=WHAT.items())
    format = forms.ChoiceField(
        label=_("Format"),
        choices=[(name, _(form.label)) for name, form in FORMATS.items()],
        initial="csv",
    )
    upload = forms.IntegerField(required=False, widget=forms.HiddenInput)
