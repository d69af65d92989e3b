"""Template filters for URLs and figures."""

from django import template
from django.utils.translation import gettext

from filters.spelling import mask_credentials

register = template.Library()
register.filter("masked", mask_credentials)


@register.filter
def translated(phrases: str | list[str]) -> str:
    """Translate and join phrases that come from outside Django, or from the database."""
    return gettext(", ").join(map(gettext, [phrases] if isinstance(phrases, str) else phrases))


@register.filter
def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "0%"


@register.filter
def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return gettext("%(h)d h %(m)d min") % {"h": minutes // 60, "m": minutes % 60}
    if minutes:
        return gettext("%(m)d min %(s)d s") % {"m": minutes, "s": rest}
    return gettext("%d s") % max(rest, 1)
