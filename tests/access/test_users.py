"""Nobody is left without a way in, or a way back."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from dedupsite.api.tokens import create_token
from tests.support.pages import words
from tests.support.schedules import scheduled

USERS = "/admin/auth/user/"
LAST = "That would leave no superuser who can sign in."
STATUSES = dict.fromkeys(("is_active", "is_staff", "is_superuser"), "on")


def ways_out(pk):
    for lost in STATUSES:
        yield f"{pk}/change/", {"username": "admin"} | {n: "on" for n in STATUSES if n != lost}
    yield f"{pk}/password/", {"usable_password": "false", "unset-password": "1"}
    yield f"{pk}/delete/", {"post": "yes"}
    yield "", {"action": "delete_selected", "_selected_action": pk, "post": "yes"}


@pytest.mark.parametrize("way", range(6))
def test_the_last_superuser_stays_until_there_is_another(admin_client, admin_user, way):
    def can_manage():
        rows = User.objects.filter(pk=admin_user.pk, **dict.fromkeys(STATUSES, True))
        return any(user.has_usable_password() for user in rows)

    page, form = list(ways_out(admin_user.pk))[way]
    other = User.objects.create_superuser("other", password="x", is_active=False)
    assert LAST in words(admin_client.post(USERS + page, form, follow=True))
    assert can_manage()
    User.objects.filter(pk=other.pk).update(is_active=True)
    assert LAST not in words(admin_client.post(USERS + page, form, follow=True))
    assert not can_manage()


def test_the_page_that_deletes_a_user_names_their_tokens(admin_client):
    user = User.objects.create_user("ann")
    create_token(user)
    assert "Users: 1 Tokens: 1" in words(admin_client.get(f"{USERS}{user.pk}/delete/"))


def test_an_administrator_unlocks_a_name(admin_client, settings):
    User.objects.create_user("ann", password="right", is_staff=True)

    def sign_in(password, browser="one"):
        form = {"username": "ann", "password": password}
        return Client().post("/admin/login/", form, headers={"User-Agent": browser}).status_code

    for n in range(settings.AXES_FAILURE_LIMIT - 1):
        sign_in("wrong", f"browser {n % 2}")
    assert "Nobody is locked out." in words(admin_client.get(f"{USERS}lockouts/"))
    sign_in("wrong")
    assert sign_in("right") == 429
    (row,) = admin_client.get(f"{USERS}lockouts/").context["rows"]
    page = admin_client.post(f"{USERS}lockouts/", {"attempt": row["attempt"]}, follow=True)
    assert "“ann” can sign in again." in words(page)
    assert sign_in("right") == 302


@pytest.mark.parametrize(
    ("origin", "back"),
    [
        ("http://testserver/admin/jobs/schedule/?o=1", "/admin/jobs/schedule/?o=1"),
        ("https://elsewhere.example/admin/jobs/", "/admin/"),
        ("", "/admin/"),
    ],
)
def test_signing_in_after_a_button_leads_back_to_its_page(client, admin_user, origin, back):
    schedule = scheduled({"clear": {"days": 1}})
    run = f"/admin/jobs/schedule/{schedule.pk}/run/"
    page = client.post(run, headers={"Referer": origin}, follow=True)
    assert "Your session had ended, so that was not done." in words(page)
    form = {"username": "admin", "password": "password", "next": page.context["next"]}
    page = client.post("/admin/login/", form, follow=True)
    assert (page.status_code, page.redirect_chain[-1][0]) == (200, back)
    schedule.refresh_from_db()
    assert schedule.job is None
