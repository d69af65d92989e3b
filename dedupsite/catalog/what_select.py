"""The drop-down of what to export, for the download's form and the schedule's."""

from typing import Any

from django import forms

from dedupsite.catalog.export_kinds import WHAT
from dedupsite.writers.formats import is_installed


class WhatSelect(forms.Select):
    """Each option names its formats, and the page's script offers only those."""

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        formats = WHAT[value or "kept"].formats
        option["attrs"]["data-formats"] = " ".join(filter(is_installed, formats))
        return option
