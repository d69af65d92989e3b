"""What one segment of a canonical path looks like: an id, perhaps a slug, or a name to keep."""

import re
from typing import NamedTuple

ID, SLUG = "{id}", "{slug}"  # A canonical path has its own braces escaped.

# While a segment is read, each escape is one character, so that its digits are no number.
_ESCAPES = {f"%{code:02X}": chr(0x100 + code) for code in range(256)}
_RESTORED = {ord(character): escape for escape, character in _ESCAPES.items()}
_ESCAPE = re.compile("%[0-9A-F]{2}")
_FOREIGN = re.compile("[\u0180-\u01ff]")
_BETWEEN_WORDS = re.compile("[-_+,.~\u0120]+")
_WORD = re.compile("[^-_+,.~\u0120]+")

_EXTENSION = re.compile(r"\.(?:[A-Za-z][A-Za-z0-9]{0,4}|[0-9][A-Za-z][A-Za-z0-9]?|action)\Z").search
is_code = re.compile(
    r"(?i)\.(?:php\d?|phtml|as[hmp]x?|jsp[ax]?|jsf|cgi|cf[mc]|do|action|pl|py|dll|svc|m?js|json)\Z"
).search
# A name that starts with one of these is something to do, and not a thing's title.
starts_with_verb = re.compile(
    r"(?:(?i:add|admin|approve|cancel|change|check-?out|confirm|create|delete|disable|download|edit"
    r"|enable|export|forgot|get|import|list|log[-_]?(?:in|out|on|off)|manage|new|register|remove"
    r"|reset|save|search|send|set|sign[-_]?(?:in|out|up)|submit|(?:un)?subscribe|update|upload"
    r"|verify|view))(?![a-z])"
).match

MONTH = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
YEAR = "(?:19|20)[0-9]{2}"
_HEX = "[0-9a-fA-F]"
_UUID = f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"
_ONLY_NUMBERS = re.compile(r"[0-9]+(?:[-_,][0-9]+)*|[0-9]{6,}[A-Za-z]").fullmatch
_LONG_IDS = re.compile(
    rf"(?<![A-Za-z0-9])(?:{_UUID}|{YEAR}[-_.](?:[01][0-9]|{MONTH})(?:[-_.][0-3][0-9])?"
    rf"|(?:[0-3]?[0-9][-_])?{MONTH}[-_]?{YEAR})(?![A-Za-z0-9])"
)
_RUN = re.compile("(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{8,}")
_DIGITS, _NUMBER = re.compile("[0-9]+"), re.compile("[0-9]{3,}")
_HAS_A_YEAR, _MAY_HOLD_A_UUID = re.compile(YEAR).search, re.compile(f"-{_HEX}{{4}}-").search
_MAY_HOLD_A_MONTH = re.compile(
    f"jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec|{YEAR}[-_.][01]"
).search
_ONLY_HEX = re.compile(f"{_HEX}+").fullmatch
_BASE64 = re.compile("[A-Za-z0-9+_\u012b\u012f-]{16,}[=,~\u013d]*").fullmatch
_LOWER, _UPPER = re.compile("[a-z]+"), re.compile("[A-Z]")
_PAGE = re.compile(r"(?i)(?<![a-z0-9])((?:page|pg|p|index|list|seite|pagina)[-_.]?)[0-9]+\Z")
_COMMON = re.compile(
    r"(?:([0-9]++(?:[-_][0-9]++|(?!))*+)|[A-Z]?[a-z]{0,14}+|[a-z]++(?:[-_]++[a-z]++)?"
    r"|([a-z]++(?:[-_]++[a-z]++){2,})|([a-z]++[-_])[0-9]{5,})((?:\.[a-z]{1,5})?)"
).fullmatch
_PAIR = re.compile(r"([A-Za-z_][A-Za-z0-9_.-]{0,30})=([^=;].*)").fullmatch
_VERSION = re.compile(r"[vV][0-9]{1,3}(?:[._][0-9]+)*(?:[a-z]{1,8}[0-9]?)?").fullmatch
_KIND_AND_ID = re.compile(r"([A-Za-z]+(?:_[A-Za-z]+)*-[a-z]{1,2}\{id\})-").match
_NUMBERED = re.compile(r"[A-Za-z]{0,2}(?:\{id\}|[0-9]+)").fullmatch


class Segment(NamedTuple):
    text: str  # With `{id}` for what is one whatever the rest of the list holds.
    mask: str = ""  # What it becomes where its position takes many values, if it can.
    sure: bool = False  # It becomes that anyway.


def read_segment(written: str) -> Segment:
    if "%" not in written:
        return _read_common(written) or _read(written)
    text, mask, sure = _read(_ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], written))
    return Segment(text.translate(_RESTORED), mask.translate(_RESTORED), sure)


def _read_common(segment: str) -> Segment | None:
    """Return what `_read` would for a number, and for words in lower case, but sooner."""
    if not (found := _COMMON(segment)):
        return None
    number, title, before_id, extension = found.groups("")
    if number or before_id:
        return Segment(before_id + ID + extension)
    if not title:
        return Segment(segment)
    if starts_with_verb(title) or is_code(extension):
        return None
    return Segment(segment, SLUG + extension)


def _read(segment: str) -> Segment:
    if "#" in segment or "?" in segment or ";" in segment:
        pieces = re.split("(#!?|[?;])", segment)
        pieces[::2] = [_with_ids(*_split(piece)) for piece in pieces[::2]]
        return Segment("".join(pieces))
    stem, extension = _split(segment)
    text = _with_ids(stem, extension)
    if (stem := text.removesuffix(extension)) == ID or _VERSION(stem):
        return Segment(text)
    mask, sure = _mask(stem, bool(is_code(extension)))
    return Segment(text, mask + extension, sure) if mask else Segment(text)


def _split(segment: str) -> tuple[str, str]:
    found = _EXTENSION(segment) if "." in segment else None
    return (segment[: found.start()], found[0]) if found else (segment, "")


def _with_ids(stem: str, extension: str) -> str:
    if _ONLY_NUMBERS(stem) or (len(stem) >= 16 and _is_base64(stem)):
        return ID + extension
    if not _DIGITS.search(stem) or _VERSION(stem):
        return stem + extension
    if _MAY_HOLD_A_UUID(stem) or (_HAS_A_YEAR(stem) and _MAY_HOLD_A_MONTH(stem.lower())):
        stem = _LONG_IDS.sub(ID, stem)
    stem = _NUMBER.sub(ID, _RUN.sub(_without_token, stem))
    if is_code(extension) or not stem[-1].isdigit():
        return stem + extension  # index2.php is another script, where index2.html is the next page.
    return _PAGE.sub(r"\1{id}", stem) + extension


def _without_token(found: re.Match[str]) -> str:
    """A token mixes letters and digits as no name does: R3NCB6PVXE1399, but not base64encode."""
    run = found[0]
    if _ONLY_HEX(run):
        return ID
    if (numbers := len(_DIGITS.findall(run))) < 2:
        return run
    wordy = max(map(len, _LOWER.findall(run)), default=0) >= 4
    return ID if numbers >= 4 or not wordy else run


def _is_base64(stem: str) -> bool:
    """Its case changes far more often than that of words which are run together."""
    if stem.islower() or not _BASE64(stem):
        return False
    runs = _LOWER.findall(stem)
    short = len(runs) >= 4 and sum(map(len, runs)) < 2.4 * len(runs)
    mixed = short and 4 * len(_UPPER.findall(stem)) >= len(stem)
    return stem.startswith("aHR0c") or (
        mixed and 10 * len(_BETWEEN_WORDS.findall(stem)) < len(stem)
    )


def _mask(stem: str, is_script: bool) -> tuple[str, bool]:
    if "=" in stem:
        return "", False
    words = _WORD.findall(stem)
    plain = [word for word in words if word.isalpha() or not _NUMBERED(word)]
    # Chinese has no spaces. Six bytes are two of its characters, or three of Cyrillic.
    size = len(plain) + (0 if stem.isascii() else len(_FOREIGN.findall(stem)) // 6)
    if plain and not (size <= 4 and starts_with_verb(plain[0])):
        if words[0] != plain[0]:
            return f"{_DIGITS.sub(ID, words[0])}-{SLUG}", ID in words[0] and not is_script
        if not is_script and (kind := _KIND_AND_ID(stem)):
            return f"{kind[1]}-{SLUG}", False
        if words[-1] != plain[-1] and size >= 2 and not is_script:
            return f"{SLUG}-{_DIGITS.sub(ID, words[-1])}", ID in words[-1] and size >= 3
        if (size >= 3 or (size == 2 and stem.istitle())) and not is_script:
            return SLUG, False
    if is_script:
        return "", False
    if len(words) == 1 and len(stem) >= 8 and stem.replace(ID, "0").isupper():
        return ID * (ID in stem or not stem.isalpha()), False
    numbered = _DIGITS.sub(ID, stem)
    return numbered * (numbered != stem), False


def path_parameter(segment: str) -> tuple[str, str] | None:
    """Return the name and the value of a segment such as `ref=footer`."""
    found = _PAIR(segment)
    return (found[1], found[2]) if found else None
