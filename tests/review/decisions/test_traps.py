import json

import pytest

from dedupsite.catalog.records import all_entries
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.review.decisions.traps import exclude_trap, listed_traps
from filters.rules import Rules
from tests.support.api import Caller, failure
from tests.support.commands import dedupsite
from tests.support.pages import words
from tests.support.review import SITE, clustered, kept_paths, settle
from tests.support.uploads import current

pytestmark = pytest.mark.usefixtures("transactional_db")

LOOP = ["/x" + "/a/b" * n for n in range(1, 9)]


def test_an_excluded_trap_stays_out_of_later_uploads_until_it_is_undone(admin_user):
    api = Caller(admin_user)
    clustered(LOOP[:5])
    (trap,) = api.get("/collections/c/traps").json()["results"]
    assert (trap["kind"], trap["count"], trap["decision"]) == ("segments", 4, None)
    assert api.get("/collections/c/traps", domain="other.test").json()["results"] == []
    decision = api.post(f"/collections/c/traps/{trap['id']}/exclude").json()["id"]
    assert failure(api.post(f"/collections/c/traps/{trap['id']}/exclude"))[0] == 409
    assert dedupsite("export", "c").stdout.split() == [SITE + LOOP[0]]
    clustered([*LOOP[5:], "/other"])
    start_rekey(current().pk, Rules.of("aggressive"))
    settle()
    assert kept_paths() == [LOOP[0], "/other"]
    assert api.get(f"/decisions/{decision}").json()["dropped"] == 7
    assert list(all_entries(current()))[1].decided.reasons == [
        f"trap: segments (decision {decision})"
    ]
    api.post(f"/decisions/{decision}/undo")
    settle()
    assert kept_paths() == [*LOOP, "/other"]
    assert api.get("/collections/c/rules").json()["traps"] == []


def test_a_session_trap_leaves_one_url_of_each_page():
    clustered(["/a", "/a?PHPSESSID=1", "/a?PHPSESSID=2"])
    exclude_trap(current(), listed_traps(current())[0][0], None)
    clustered(["/b?PHPSESSID=1", "/b?PHPSESSID=2", "/c?PHPSESSID=3"])
    assert kept_paths() == ["/a", "/b?PHPSESSID=1", "/c?PHPSESSID=3"]


def test_a_bare_list_is_searched_unasked(admin_client):
    tab = f"/admin/review/cluster/{clustered(LOOP).collection_id}/traps/"
    assert "/x/a/b/a/b/… A part of the path repeats" in words(admin_client.get(tab))


def test_the_command_and_the_export_give_the_same_traps():
    clustered(LOOP)
    printed = dedupsite("traps", "-", stdin="\n".join(SITE + path for path in LOOP)).stdout
    assert json.loads(printed)["urls"] == [SITE + path for path in LOOP[1:]]
    assert dedupsite("export", "c", "--what=traps").stdout == printed
    assert "No trap was found in the URLs alone" in dedupsite("traps", "-", stdin=SITE).stderr
