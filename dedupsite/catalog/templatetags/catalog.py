"""Template filters for URLs and figures."""

from django import template
from django.template.loader import render_to_string
from django.utils.translation import gettext

from dedupsite.catalog.export_kinds import WHAT
from dedupsite.catalog.kind_words import kind_label, reason_words
from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import narrowed_address
from dedupsite.catalog.records import entries_at
from dedupsite.catalog.scope_field import scope_words
from dedupsite.jobs.models import CrawlQueue
from dedupsite.language.wording import column_name, format_name, translate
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


@register.simple_tag(takes_context=True)
def can_send(context: template.Context) -> bool:
    """Say whether there is a request queue that the user may fill, or they could register one."""
    perms = context["perms"]
    return "jobs.control_crawlqueue" in perms and (
        "jobs.add_crawlqueue" in perms or CrawlQueue.objects.exists()
    )


@register.simple_tag
def record_link(collection: Collection, place: int) -> str:
    """It is empty if the record has been removed."""
    for entry in entries_at(collection, [place]):
        return render_to_string("catalog/entry_link.html", {"entry": entry})
    return ""


register.filter(column_name)
register.filter(format_name)
register.filter(kind_label)
register.filter(narrowed_address)
register.filter(reason_words)
register.filter(scope_words)
