"""What the site calls each kind of page."""

from django.utils.text import capfirst
from django.utils.translation import gettext_noop

from dedupsite.language.wording import translate
from similarity.pages import kinds

_REASONS = {
    kinds.LIST: gettext_noop("not content: a list of other pages"),
    kinds.VIEW: gettext_noop("not content: another view of a page, such as its history"),
    kinds.FORM: gettext_noop("not content: a form"),
    kinds.RESOURCE: gettext_noop("not content: a feed, script, image or the like"),
    kinds.MISSING: gettext_noop("not content: the page was not found"),
}


def kind_label(kind: str) -> str:
    return capfirst(translate(kind)) if kind else ""


def reason_words(reason: str) -> str:
    """Say why a URL is off the clean list. The purpose `content` gives only a kind for that."""
    return translate(_REASONS.get(reason, reason))
