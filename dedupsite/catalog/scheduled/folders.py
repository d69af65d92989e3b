"""The folders that schedules read and write, all of which lie under one configured root."""

from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop


def folder_named(name: str) -> Path | None:
    """Return the folder's real path, or None if the name or a link leads outside the root."""
    root = Path(settings.FILES_ROOT).resolve()
    try:
        folder = (root / name).resolve()
    except (OSError, RuntimeError, ValueError):
        return None
    return folder if root in folder.parents else None


def ready_folder(name: str) -> Path:
    """Create the folder if need be. Raises OSError."""
    if (folder := folder_named(name)) is None:
        raise PermissionError(0, gettext_noop("it is outside DEDUPSITE_FILES_ROOT"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class FolderField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        help_text = format_html(
            _("Under {root} on the server, which DEDUPSITE_FILES_ROOT sets."),
            root=Path(settings.FILES_ROOT).resolve(),
        )
        super().__init__(label=_("Folder"), max_length=200, help_text=help_text, **options)

    @staticmethod
    def shown(name: str) -> str:
        return str(folder_named(name) or name)

    def validate(self, value: str) -> None:
        if value and (value.startswith("/") or folder_named(value) is None):
            raise forms.ValidationError(
                _("Name a folder inside the files root, such as shop/inbox.")
            )
