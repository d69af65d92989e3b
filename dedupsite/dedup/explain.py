"""Shows how a record's text becomes its canonical form."""

from dedupsite.dedup.keys import NO_SCHEME
from filters import canonical_url
from filters.messages import gettext_noop
from filters.rules import Rules
from filters.rules.reasons import by_rule, why_duplicate
from filters.urls.absolute import absolute_url


def steps_of(text: str, rules: Rules) -> list[tuple[list[str], str]]:
    """Return what each step changed and its result, the text itself first. Raises InvalidURL."""
    steps = [([gettext_noop("as written")], text)]
    if (url := absolute_url(text)) != text:
        steps.append(([NO_SCHEME], url))
    if (canonical := canonical_url(url)) != url:
        steps.append((why_duplicate(url, canonical), canonical))
    return steps + [([by_rule(label)], result) for label, result in rules.trace(url)]
