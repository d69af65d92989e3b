"""Why a URL is taken for the same page as another, is left out, or stays in doubt.

These are stored, so each keeps its wording.
"""

from filters.messages import gettext_noop

CONTENT = gettext_noop("same content")
BODY = gettext_noop("same body")
REDIRECT = gettext_noop("redirects to it")
CANONICAL = gettext_noop("declared canonical")
IDLE = gettext_noop("a parameter that never mattered here")
VIEW = gettext_noop("print, session or first-page form with the same title")
NOISE = gettext_noop("tracker, session, scheme, www or index file")
BARE_NOISE = gettext_noop("tracker or session id, or a twin like those that were fetched")
SAME = (CONTENT, BODY, REDIRECT, CANONICAL, IDLE, VIEW, NOISE, BARE_NOISE)

GONE = gettext_noop("not found (404 or 410)")
SOFT_GONE = gettext_noop("says that it was not found, with status 200")
ENDPOINT = gettext_noop("same endpoint")

UNFETCHED = gettext_noop("redirects to a URL that was not fetched with success")
LOOP = gettext_noop("redirects in a loop")
WALL = gettext_noop("redirects to what may be a sign-in page")
FAILED = gettext_noop("its fetch failed or was refused")
PARTIAL = gettext_noop("only a part of it was fetched")
BLANK = gettext_noop("nothing is left without the template; scripts may draw it")
GENERIC = gettext_noop("a wall or a stock answer stands in its place")
PROBABLE_COPY = gettext_noop("probably a copy, but something small differs")
NO_TARGET = gettext_noop("declares a canonical that was not fetched")
UNSURE = gettext_noop("declares a canonical, which the evidence does not bear out")
TWIN = gettext_noop("differs from another only in scheme, www or index file")
NO_RESPONSE = gettext_noop("no response")

VERDICTS = (gettext_noop("same"), gettext_noop("different"), gettext_noop("unknown"))
OTHER_CONTENT = gettext_noop("other content")
OTHER_TITLE = gettext_noop("another title")
