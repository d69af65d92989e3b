"""Tokens, permissions, and errors outside the routes."""

import re

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from django.urls import reverse

from dedupsite.api.models import Token
from dedupsite.api.tokens import bearer_of
from dedupsite.api.urls import api as ninja_api
from tests.support.api import Caller, failure, user_with
from tests.support.commands import dedupsite

BROWSE = ["view_collection", "view_record"]
REVIEW = [*BROWSE, "view_cluster"]
NEEDS = {
    "check_urls": BROWSE,  # Recording needs more, which test_check.py holds.
    "list_collections": ["view_collection"],
    "create_collection": ["add_collection"],
    "get_collection": ["view_collection"],
    "upload_file": ["add_upload"],
    "get_upload": ["view_upload"],
    "get_job": ["view_job"],
    "list_urls": BROWSE,
    "list_duplicates": BROWSE,
    "list_clusters": REVIEW,
    "list_members": REVIEW,
    "decide": [*REVIEW, "add_decision"],
    "get_advice": REVIEW,
    "change_advice": [*REVIEW, "change_collection"],
    "keep_dropped_url": [*REVIEW, "add_decision"],
    "get_decision": REVIEW,
    "undo_decision": [*REVIEW, "change_decision"],
    "start_export": BROWSE,
    "get_export": BROWSE,
    "download_export": BROWSE,
    "start_comparison": [*BROWSE, "view_upload"],
    "get_comparison": [*BROWSE, "view_upload"],
    "start_map": [*BROWSE, "view_upload"],
    "get_map": [*BROWSE, "view_upload"],
    "list_mapped_pages": [*BROWSE, "view_upload"],
    "correct_map": [*BROWSE, "view_upload", "add_decision"],
    "undo_map_correction": [*BROWSE, "view_upload", "change_decision"],
    "download_map": [*BROWSE, "view_upload"],
    "list_traps": REVIEW,
    "exclude_trap": [*REVIEW, "add_decision"],
    "get_rules": BROWSE,
    "list_changes": [*BROWSE, "view_upload"],
    "list_site_changes": [*BROWSE, "view_upload"],
    "get_ignored_text": BROWSE,
    "change_ignored_text": [*BROWSE, "change_collection"],
}
TOKENS = "admin:api_token_changelist"


def test_each_route_needs_a_token_and_exactly_its_permissions(api, admin_client):
    nobody = Caller(user_with())
    for template, methods in ninja_api.get_openapi_schema()["paths"].items():
        address = template.format(name="c", id=1)
        path = address.removeprefix("/api/v1")
        for method, operation in methods.items():
            needs = NEEDS[operation["operationId"]]
            assert getattr(admin_client, method)(address).status_code == 401
            status, detail = failure(nobody.call(method, path))
            assert (status, re.findall(r"\.(\w+)", detail)) == (403, needs)
            assert Caller(user_with(*needs)).call(method, path).status_code not in (401, 403, 500)


def test_revoked_tokens_and_inactive_users_are_refused(api):
    assert api.secret[10:] not in str(Token.objects.values().get())
    assert Caller(user_with(is_superuser=True, is_active=False)).check([]).status_code == 401
    api.token.delete()
    refused = api.check([])
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")


def test_errors_before_a_route_are_json_too(api):
    assert failure(api.call("put", "/collections/c")) == (405, "this route takes GET, not PUT")
    for path in ("/", "/collections/", "/nothing"):
        assert "no such route" in failure(api.post(path))[1]
    assert "ALLOWED_HOSTS" in failure(api.call("get", "/collections", headers={"Host": "x"}))[1]
    chunked = {"Transfer-Encoding": "chunked"}
    assert failure(api.post("/collections/c/check", "", chunked))[0] == 411
    assert failure(api.post("/collections", {"name": "x" * 3_000_000}))[0] == 413


@pytest.mark.usefixtures("transactional_db")
def test_a_database_that_is_out_of_reach_gives_503(api, monkeypatch, tmp_path):
    connection.close()
    nowhere = str(tmp_path / "missing" / "database")
    if connection.vendor == "sqlite":
        monkeypatch.setitem(connection.settings_dict, "NAME", nowhere)
    else:
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "unix_socket", nowhere)
    response = api.check([])
    monkeypatch.undo()
    assert failure(response) == (503, "the database is down or busy; try again")
    assert response["Retry-After"] == "5"


def test_staff_see_a_secret_once_and_manage_only_their_own_tokens(api, client):
    staff = user_with(is_staff=True)
    client.force_login(staff)
    secret = client.post(reverse(TOKENS), {"name": "<b>mine"}).context["secret"]
    assert bearer_of(secret) == staff
    page = client.get(reverse(TOKENS)).text
    assert "&lt;b&gt;mine" in page
    assert secret not in page
    assert api.token.start not in page
    assert client.post(reverse(TOKENS), {"user": user_with().pk}).context["secret"] is None
    for token, status in ((api.token, 404), (Token.objects.get(user=staff), 302)):
        assert client.post(reverse("admin:api_token_revoke", args=[token.pk])).status_code == status
    assert list(Token.objects.all()) == [api.token]


def test_token_permissions_reach_everybodys_but_grant_nothing_more(api, client):
    keeper = user_with("view_token", "add_token", "delete_token", is_staff=True)
    client.force_login(keeper)
    crawler = user_with("add_upload")

    def created_for(user):
        return client.post(reverse(TOKENS), {"user": user.pk}).context["secret"]

    assert (created_for(api.user), created_for(crawler)) == (None, None)
    keeper.user_permissions.add(Permission.objects.get(codename="add_upload"))
    assert bearer_of(created_for(crawler)) == crawler
    assert api.token.start in client.get(reverse(TOKENS)).text
    client.post(reverse("admin:api_token_revoke", args=[api.token.pk]))
    assert bearer_of(api.secret) is None


@pytest.mark.usefixtures("transactional_db")
def test_the_command_prints_only_the_token_and_can_revoke_it(admin_user):
    secret = dedupsite("token", "create", "admin").stdout.removesuffix("\n")
    assert bearer_of(secret) == admin_user
    assert dedupsite("token", "revoke", Token.objects.get().pk).returncode == 0
    assert bearer_of(secret) is None


def test_the_openapi_page_needs_only_local_files(client):
    assets = re.findall(r'(?:src|href)="(.*?)"', client.get("/api/v1/docs").text)
    assert [client.get(asset).status_code for asset in assets] == [200] * 4
    assert all(asset.startswith("/static/") for asset in assets)
