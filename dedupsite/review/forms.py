"""The queue's filter, a decision, a pasted text, and a collection's cluster settings."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.pages import PURPOSE_LABELS
from dedupsite.language.wording import translate
from dedupsite.review.clustering.groups import KINDS
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.filters import Filter
from filters import InvalidURL, canonical_url
from filters.urls.canonical import host_of
from similarity.lsh.methods import Method
from similarity.urls.shapes import checked_names


def _size(label: Any) -> forms.IntegerField:
    widget = forms.NumberInput(attrs={"placeholder": label, "aria-label": label})
    return forms.IntegerField(required=False, min_value=1, max_value=10**12, widget=widget)


class FilterForm(forms.Form):
    kind = forms.ChoiceField(
        required=False,
        choices=[("", _("Every kind")), *((kind, _(kind)) for kind in KINDS)],
        widget=forms.Select(attrs={"aria-label": _("Kind")}),
    )
    host = forms.CharField(
        required=False,
        widget=forms.TextInput(attrs={"placeholder": _("Host"), "aria-label": _("Host")}),
    )
    least = _size(_("Least size"))
    most = _size(_("Most size"))
    state = forms.ChoiceField(
        required=False,
        choices=[
            ("", _("To review")),
            ("different", _("Different pages")),
            ("decided", _("Decided")),
            ("any", _("Any state")),
        ],
        widget=forms.Select(attrs={"aria-label": _("State")}),
    )

    def clean_host(self) -> str:
        host = self.cleaned_data["host"]
        try:
            return host and host_of(canonical_url(host if "//" in host else f"https://{host}"))
        except InvalidURL:
            raise forms.ValidationError(_("That is not a host name.")) from None

    def filter(self) -> Filter:
        return Filter(**self.cleaned_data)


class DecisionForm(forms.Form):
    """`choice` is the button that was pressed; two carry a member's place after a colon."""

    choice = forms.RegexField(r"\A(one|some|all|(this|out):[0-9]{1,18})\Z")
    keep = forms.IntegerField(required=False)
    standing = forms.BooleanField(required=False)
    drop_different = forms.BooleanField(required=False)
    cluster = forms.Field(required=False, widget=forms.MultipleHiddenInput)  # Each is `id:version`.

    def clean_cluster(self) -> dict[int, str]:
        ticks = [
            re.fullmatch(r"([0-9]{1,18}):(.*)", tick) for tick in self.cleaned_data["cluster"] or ()
        ]
        if not all(ticks):
            raise forms.ValidationError(_("Tick the clusters to decide."))
        return {int(tick[1]): tick[2] for tick in ticks if tick}

    def clean(self) -> None:
        self.errors.pop("keep", None)  # It matters to one button only, and `decide` checks it.

    @property
    def place(self) -> int | None:
        place = self.cleaned_data["choice"].partition(":")[2]
        return int(place) if place else None

    def decision(self, **fields: Any) -> Decision:
        choice = self.cleaned_data["choice"].partition(":")[0]
        return Decision(
            action={"all": Action.KEEP_ALL, "out": Action.TAKE_OUT}.get(choice, Action.KEEP),
            keep=(self.cleaned_data.get("keep") or 0) if choice == "some" else 1,
            standing=self.cleaned_data["standing"] and choice != "out",
            drop_different=self.cleaned_data["drop_different"],
            **fields,
        )


class SearchForm(forms.Form):
    text = forms.CharField(
        max_length=200_000,
        strip=False,
        widget=forms.Textarea(attrs={"rows": 6, "aria-label": _("Pasted text")}),
    )

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        return text.replace("\r\n", "\n")  # Browsers send every line end that way.


class SettingsForm(forms.Form):
    version = forms.CharField(required=False, widget=forms.HiddenInput)  # That of what was shown.
    purpose = forms.ChoiceField(label=_("Purpose"), required=False, choices=PURPOSE_LABELS.items())
    prefer = forms.ChoiceField(
        label=_("The URL to keep"),
        required=False,
        choices=[
            ("best", _("The one that the site's owner would choose")),
            ("first", _("The first")),
            ("shortest", _("The shortest")),
        ],
    )
    significant = forms.CharField(
        label=_("Significant parameters"),
        required=False,
        max_length=10_000,
        widget=forms.TextInput(attrs={"placeholder": "action, view"}),
        help_text=_("Their values count as part of the path: ?action=login is not ?action=delete."),
    )
    slugs = forms.IntegerField(
        label=_("Slugs"),
        required=False,
        min_value=1,
        max_value=10**9,
        help_text=_(
            "Any folder below the first becomes {slug} when it has more values than this. "
            "If it is empty, only names that look like slugs do."
        ),
    )
    languages = forms.BooleanField(
        label=_("Languages"),
        required=False,
        help_text=_("In a template, /fr/ and /de/ are one."),
    )
    near_urls = forms.BooleanField(
        label=_("URLs with nearly the same words"),
        required=False,
        help_text=_(
            "Also work out the simhash kind: /blog/how-to-clean-a-list with "
            "/blog/how-to-clean-a-list-2. It makes clustering slower."
        ),
    )
    method = forms.ChoiceField(
        label=_("Method for texts"),
        required=False,
        choices=[
            ("combined", _("combined: by the share of common shingles")),
            ("simhash", _("simhash: by the distance of 64-bit fingerprints")),
        ],
    )
    threshold = forms.FloatField(
        label=_("Threshold"),
        required=False,
        help_text=_(
            "For combined, the least similarity, from 0.1 to 1. For simhash, the most bits that "
            "may differ. Leave it empty for 0.5, or for 3 bits."
        ),
    )

    def clean(self) -> None:
        data = self.cleaned_data
        try:
            method = Method.of(data.get("method") or "combined", data.get("threshold"))
        except ValueError:
            self.add_error(
                "threshold",
                _("Give a similarity from 0.1 to 1, or for simhash a whole number from 0 to 20."),
            )
        else:
            data.update(method=method.name, threshold=method.threshold)

    def clean_prefer(self) -> str:
        return str(self.cleaned_data["prefer"] or "best")

    def clean_significant(self) -> list[str]:
        try:
            return checked_names(self.cleaned_data["significant"].replace(",", " ").split())
        except ValueError as error:
            raise forms.ValidationError(translate(error)) from None
