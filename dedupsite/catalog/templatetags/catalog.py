"""Template filters for URLs and figures."""

from django import template
from django.utils.translation import gettext

from dedupsite.catalog.export_kinds import WHAT
from dedupsite.catalog.scope_field import scope_words
from dedupsite.language.wording import translate
from filters.rules import Rules
from filters.urls.spelling import mask_credentials, mask_in_prose

register = template.Library()

_MOST_NAMED = 12


@register.filter
def masked(text: object, kind: str = "") -> str:
    """Hide passwords in a URL, in the URLs of a "text", or in a "cell" that may be either."""
    shown = str(text)
    prose = kind == "text" or (
        kind == "cell" and " " in shown.partition("@")[0].strip() and "://" not in shown[:10]
    )
    return (mask_in_prose if prose else mask_credentials)(shown)


@register.filter
def decoded(content: bytes) -> str:
    return content[:10_000].decode(errors="backslashreplace")


@register.filter
def translated(phrases: str | list[str]) -> str:
    """Translate and join phrases that come from outside Django, or from the database."""
    return gettext(", ").join(map(translate, [phrases] if isinstance(phrases, str) else phrases))


@register.filter
def rule_names(rules: Rules) -> str:
    names = rules.names
    if more := len(names[_MOST_NAMED:]):
        return gettext("%(rules)s and %(more)d more") % {
            "rules": translated(names[:_MOST_NAMED]),
            "more": more,
        }
    return translated(names)


@register.filter
def export_label(what: str) -> str:
    return translate(WHAT[what].label) if what in WHAT else what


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


register.filter(scope_words)
