"""Sending files, and saying how to read one."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.base import ContentFile
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.collections import validate_name
from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import PURPOSE_LABELS
from dedupsite.catalog.uploads.accept import check_file
from dedupsite.language.wording import column_name, format_name, translate
from dedupsite.readers import AmbiguousInput, InputError, ReadOptions
from dedupsite.readers.formats import FORMATS
from filters.messages import about, names_an_option
from filters.urls.spelling import mask_credentials


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    widget = _FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[File]:
        return [forms.FileField.clean(self, file) for file in data or ()]


class UploadForm(forms.Form):
    file = _FilesField(label=_("Files"), required=False, allow_empty_file=True)
    text = forms.CharField(
        required=False,
        strip=False,
        widget=forms.Textarea(
            attrs={"rows": 4, "placeholder": _("Or paste here"), "aria-label": _("Pasted text")}
        ),
    )
    collection = forms.CharField(
        label=_("Collection"),
        validators=[validate_name],
        widget=forms.TextInput(attrs={"list": "collection-names", "autocomplete": "off"}),
    )
    purpose = forms.ChoiceField(label=_("Purpose"), required=False, choices=PURPOSE_LABELS.items())

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_collection(self) -> str:
        name: str = self.cleaned_data["collection"]
        if not (
            self.user.has_perm("catalog.add_collection") or Collection.objects.named(name).exists()
        ):
            raise forms.ValidationError(_("There is no such collection, and you may not add one."))
        return name

    def clean(self) -> None:
        """Leave all that was sent, the pasted text last, as the list `file`."""
        files = self.cleaned_data.get("file", [])
        if (text := self.cleaned_data.get("text", "")).strip():
            files.append(ContentFile(text.encode(), "pasted.txt"))
        if not files and not self.errors:
            self.add_error("file", _("Choose a file, or paste some URLs."))
        for file in files:
            try:
                check_file(file, ReadOptions())
            except InputError as error:
                # If an option could help, the file is taken: its page has the box for that.
                if not (isinstance(error, AmbiguousInput) or names_an_option(str(error))):
                    self.add_error("file", translate(about(file.name, error)))


def _listed(name: str) -> forms.TextInput:
    return forms.TextInput(
        attrs={"list": name, "placeholder": _("automatic"), "autocomplete": "off"}
    )


class ReadingForm(forms.Form):
    format = forms.ChoiceField(
        label=_("Format"),
        required=False,
        choices=lambda: [("", _("automatic")), *((name, format_name(name)) for name in FORMATS)],
    )
    encoding = forms.CharField(label=_("Encoding"), required=False, widget=_listed("encodings"))
    column = forms.CharField(label=_("Column"), required=False, widget=_listed("columns"))
    base = forms.CharField(
        label=_("Base"),
        required=False,
        widget=forms.TextInput(attrs={"placeholder": _("for relative URLs")}),
    )

    def offer_columns(self, names: Sequence[str]) -> None:
        """Make the box a drop-down. In JSON, a column can also be a path that has to be typed."""
        names = [*map(mask_credentials, names), self["column"].value() or ""]
        choices = {"": _("automatic")} | {name: column_name(name) for name in names if name}
        self.fields["column"].widget = forms.Select(choices=choices.items())

    def options(self) -> ReadOptions:
        return ReadOptions(**{name: value or None for name, value in self.cleaned_data.items()})
