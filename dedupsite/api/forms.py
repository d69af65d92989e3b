"""Asking for a token."""

from django import forms
from django.contrib.auth.models import User
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from dedupsite.api.tokens import may_create_for


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        required=False,
        max_length=100,
        widget=forms.TextInput(attrs={"placeholder": _("What it is for")}),
    )
    user = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        label=_("User"),
        required=False,
        empty_label=None,
    )

    def __init__(self, creator: User, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"user": creator.pk})
        self.creator = creator

    def clean_user(self) -> User:
        user: User = self.cleaned_data["user"] or self.creator
        if not may_create_for(self.creator, user):
            raise forms.ValidationError(_("You may not create a token for that user."))
        return user
