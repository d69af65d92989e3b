"""The words with which servers say that a page is missing, or is held back.

They are in lower case, and only add to what a crawl's structure shows in any language.
"""

import re

from filters.caches import per_text
from filters.outlines import visible_text
from similarity.pages import kinds
from similarity.pages.content.blocks import Block

_IS_NEEDED = "(?:required|to (?:continue|view|see|read))"
# Each phrase starts with a plain character, which the search can test quickly.
_NOT_FOUND = re.compile(
    r"404(?<![\w#.,]404)(?![\w.,]\w)|not(?:hing)? (?:be |was )?found"
    r"|can(?:no|'|’)t (?:be found|find)"
    r"|could ?n[o'’]t (?:find|exist)|does ?n[o'’]t (?:find|exist)|no such \w+"
    r"|nicht(?:s)? gefunden|existiert nicht|introuvable|non trouvée?|n['’]existe pas"
    r"|no (?:se ha )?encontrad[ao]|no existe|não (?:foi )?encontrad[ao]"
    r"|non trovat[ao]|niet gevonden"
    r"|nie znaleziono|nenalezena|hittades inte|ikke f[ou]n[nd]et|bulunamadı|не найден|не існує"
    r"|не существует|δεν βρέθηκε|غير موجود|không tìm thấy|tidak ditemukan|ไม่พบ|찾을 수 없"
    r"|見つかりません|不存在|未找到|找不到|没有找到|沒有找到"
)
_HELD_BACK = re.compile(
    r"checking your browser|just a moment|one moment|not a robot"
    r"|you are(?: a)? (?:human|robot)|are you(?: a)? (?:human|robot)"
    r"|captcha|access (?:is )?denied|permission denied|forbidden|too (?:many requests|busy)"
    r"|try again (?:later|in a)|under maintenance|down for maintenance|temporarily unavailable"
    rf"|before you continue|log ?in {_IS_NEEDED}|sign ?in {_IS_NEEDED}"
    r"|zugriff verweigert|kein roboter|wartungsarbeiten|accès refusé|pas un robot|acceso denegado"
    r"|acesso negado|accesso negato|доступ запрещ|не робот|アクセスが拒否|접근이 거부"
    r"|安全验证|人机验证|访问验证|拒绝访问|访问过于频繁|系统繁忙|服务器繁忙|请稍后再试|请先登录|系统维护"
)
_CONSENT = re.compile(
    r"cookie|privacy choices|consent(?<!\wconsent)|datenschutzeinstellung|subscribe to"
)
_numbers_in = re.compile("[0-9]+").findall
# A heading with more besides the phrase is an article's about it.
MAX_OTHER_BYTES = 30
MAX_MESSAGE_BYTES, MAX_OPENING_CHARACTERS = 300, 150


def stock_answer_in(heading: str, title: str, blocks: list[Block], url_words: str) -> str:
    """Return MISSING or WALL if a short page says so, and its URL does not ask for those words."""
    shown = visible_text(" ".join(block.text for block in blocks))
    # A post that asks about an error has a date, and a glossary's entry an example.
    numbers = {*_numbers_in(shown)} - {"404", *_numbers_in(url_words)}
    is_message = len(shown.encode()) <= MAX_MESSAGE_BYTES and not numbers
    for line in filter(None, [(heading or title).lower(), "" if heading else shown.lower()]):
        if is_message and _NOT_FOUND.search(line) and not _is_asked_for(line, url_words):
            rest = re.sub(r"[\W_]+", "", _NOT_FOUND.sub("", line))
            if len(rest.encode()) <= MAX_OTHER_BYTES:
                return kinds.MISSING
    held_back = _HELD_BACK.search(f"{title}\n{heading}\n{shown[:MAX_OPENING_CHARACTERS]}".lower())
    return kinds.WALL if held_back and not _is_asked_for(held_back[0], url_words) else ""


def hint_in(heading: str, title: str, shown: str, url_words: str) -> str:
    """As `stock_answer_in`, for words anywhere near the start. Alone, they show nothing."""
    opening = f"{title}\n{heading}\n{shown[:MAX_OPENING_CHARACTERS]}".lower()
    found = _phrases_in(opening)
    return next((kind for kind, phrase in found if not _is_asked_for(phrase, url_words)), "")


@per_text
def _phrases_in(opening: str) -> list[tuple[str, str]]:
    """Return the first of each sort, with the kind that it hints at."""
    sorts = (kinds.WALL, _HELD_BACK), (kinds.MISSING, _NOT_FOUND), (kinds.WALL, _CONSENT)
    return [(kind, found[0]) for kind, phrases in sorts if (found := phrases.search(opening))]


def _is_asked_for(phrase: str, url_words: str) -> bool:
    words = re.findall(r"\w{3,}", phrase)
    return bool(words) and 2 * sum(word in url_words for word in words) > len(words)
