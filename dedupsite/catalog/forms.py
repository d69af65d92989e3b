from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.collections import validate_name
from dedupsite.catalog.intake import check_file
from dedupsite.catalog.models import Collection
from dedupsite.readers import InputError
from filters.fingerprints import fingerprint


class UploadForm(forms.Form):
    file = forms.FileField(label=_("File"), allow_empty_file=True)
    collection = forms.CharField(
        label=_("Collection"),
        validators=[validate_name],
        widget=forms.TextInput(attrs={"list": "collection-names", "autocomplete": "off"}),
    )

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        try:
            check_file(file)
        except InputError as error:
            raise forms.ValidationError(f"{file.name}: {error}") from None
        return file

    def clean_collection(self) -> str:
        name: str = self.cleaned_data["collection"]
        if not (
            self.user.has_perm("catalog.add_collection") or Collection.objects.named(name).exists()
        ):
            raise forms.ValidationError(_("There is no such collection, and you may not add one."))
        return name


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
