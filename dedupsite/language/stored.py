"""Translates messages that were put together in English, by finding the template of each.

A template is a marked phrase with `{named}` placeholders. What fills them is shown as it is, except
for `cause`, `causes`, `hint` and `what`, which hold phrases of ours and are translated in turn.
"""

import re
from functools import cache

from django.utils.translation import get_language, gettext, gettext_noop

from dedupsite.language.catalogue import COMPILED, compiled_messages

# A reader puts the name of a sheet or an archive's member before its message.
_NAMED = gettext_noop("{name}: {cause}")
_PLACEHOLDER = re.compile(r"\{(\w+)\}|%\((\w+)\)s")
_NEXT_CAUSE = re.compile(r"; (?=[A-Z]|[^;:]+ was not imported: )")
# Messages quote users' text, which must not be able to make the matching long or deep.
_MAX_CHARACTERS = 2000
_MAX_DEPTH = 6


def translate_stored(message: str, depth: int = 0) -> str:
    """Return the message in the active language, or as it is if no template fits."""
    if not message or get_language() == "en":
        return message
    if (whole := gettext(message)) != message:
        return whole
    if len(message) <= _MAX_CHARACTERS and depth < _MAX_DEPTH:
        for template, pattern in _templates():
            if match := pattern.fullmatch(message):
                values = {k: _value(k, v, depth + 1) for k, v in match.groupdict().items()}
                if template == _NAMED and values == match.groupdict():
                    break
                return _filled(gettext(template), values)
    return message


def _value(name: str, text: str, depth: int) -> str:
    if name == "causes":
        return gettext("; ").join(translate_stored(c, depth) for c in _NEXT_CAUSE.split(text))
    ours = name in ("cause", "hint", "what") or (name, text) == ("name", "the file")
    return translate_stored(text, depth) if ours else text


def _filled(template: str, values: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values[found[1] or found[2]], template)


@cache
def _templates() -> list[tuple[str, re.Pattern[str]]]:
    """The most particular come first: those that start with words, and of those the wordiest."""
    # The second kind are the problems of a schedule's run, which its job's message repeats.
    phrases = [key for key in compiled_messages(COMPILED) if isinstance(key, str)]
    found = [p for p in phrases if re.search(r"\{\w+\}|%\(cause\)s", p)]
    found.sort(key=lambda p: (bool(_PLACEHOLDER.match(p)), -len(_PLACEHOLDER.sub("", p)), p))
    return [(template, _pattern(template)) for template in found]


def _pattern(template: str) -> re.Pattern[str]:
    pattern, end = "", 0
    for found in _PLACEHOLDER.finditer(template):
        name = found[1] or found[2]
        # A hint is optional and follows with no space, so it is known by how it begins.
        value = r"(?:[,;] .*?| \(.*?)?" if name == "hint" else ".*?"
        pattern += f"{re.escape(template[end : found.start()])}(?P<{name}>{value})"
        end = found.end()
    return re.compile(pattern + re.escape(template[end:]), re.DOTALL)
