"""The manual's production settings, the health route and the system checks."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from django.core.checks import run_checks
from django.core.exceptions import ImproperlyConfigured
from django.db import connection

from dedupsite import environment
from tests.support.commands import dedupsite
from tests.support.manual import example
from tests.support.uploads import imported


def production():
    lines = example("deployment.md", "DEDUPSITE_PUBLIC_URL").splitlines()
    return dict(line.split("=", 1) for line in lines)


def get(address, path, **headers):
    client = HTTPConnection(urlsplit(address).netloc)
    client.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    return client.getresponse()


@pytest.mark.server
def test_check_deploy_is_clean(transactional_db, redis_server, settings, tmp_path):
    own = {"DATABASE_URL": settings.DATABASE_URL, "REDIS_URL": redis_server.url}
    own["DEDUPSITE_STORAGE_ROOT"] = str(tmp_path)
    result = dedupsite("check", "--deploy", "--database=default", **production() | own)
    assert result.stdout == "System check identified no issues (0 silenced).\n", result.stderr


@pytest.mark.server
def test_behind_a_proxy_all_but_the_probe_needs_https(transactional_db, processes, settings):
    own = {"DATABASE_URL": settings.DATABASE_URL, "REDIS_URL": "", "DEDUPSITE_STORAGE_ROOT": ""}
    _, address = processes.serve("--only", "web", **production() | own)
    probe = get(address, "/health", Host="10.0.0.7:8000")
    assert (probe.status, json.load(probe)) == (200, {"database": "up", "redis": "unused"})
    assert get(address, "/admin/").getheader("Location") == "https://dedup.example.com/admin/"
    page = get(address, "/admin/login/", Host="dedup.example.com", X_Forwarded_Proto="https")
    assert "; Secure" in page.getheader("Set-Cookie")
    assert "max-age=31536000" in page.getheader("Strict-Transport-Security")


@pytest.mark.server
def test_pages_are_503_while_the_database_is_away_and_then_recover(
    transactional_db, admin_client, monkeypatch, tmp_path
):
    with monkeypatch.context() as patch:
        connection.close()
        patch.setitem(connection.settings_dict["OPTIONS"], "unix_socket", str(tmp_path / "none"))
        probe, page = admin_client.get("/health"), admin_client.get("/admin/")
    assert (probe.status_code, probe.json()) == (503, {"database": "down", "redis": "unused"})
    assert page.status_code == 503
    assert page.text == "The database cannot be reached. Try again in a moment."
    assert admin_client.get("/admin/").status_code == 200


def test_redis_being_down_is_reported_but_is_no_outage(db, client, settings, redis_server):
    settings.REDIS_URL = redis_server.url
    assert client.get("/health").json()["redis"] == "up"
    redis_server.ask_to_stop()
    redis_server.await_stop()
    probe = client.get("/health")
    assert (probe.status_code, probe.json()["redis"]) == (200, "down")
    assert "deployment.W002" in faults(include_deployment_checks=True)


def faults(**options):
    return [fault.id for fault in run_checks(**options) if fault.id.startswith("deployment")]


def test_checks_name_wrong_hosts_and_wrong_storage(transactional_db, settings, tmp_path):
    imported(["https://example.com/"])
    settings.ALLOWED_HOSTS = ["https://a.example", "a.example:80", ".a.example", "[::1]", "*"]
    assert faults() == ["deployment.E001"] * 2
    settings.ALLOWED_HOSTS = []
    settings.MEDIA_ROOT = settings.STATICFILES_DIRS[0] / "files"
    assert faults() == ["deployment.E002"]
    settings.MEDIA_ROOT = tmp_path / "not mounted"
    assert faults() == ["deployment.E003"]
    settings.MEDIA_ROOT = tmp_path
    thorough = {"databases": ["default"], "include_deployment_checks": True, "tags": ["database"]}
    assert faults(**thorough) == ["deployment.W003"]


@pytest.mark.parametrize(
    ("read", "value"),
    [
        (environment.https_origin, "dedup.example.com"),
        (environment.https_origin, "http://dedup.example.com"),
        (environment.https_origin, "https://example.com/dedup"),
        (environment.switch, "yes"),
        (environment.time_zone, "Beijing"),
    ],
)
def test_a_wrong_variable_is_named(monkeypatch, read, value):
    monkeypatch.setenv("SOME_SETTING", value)
    with pytest.raises(ImproperlyConfigured, match="SOME_SETTING must be"):
        read("SOME_SETTING")


def test_a_part_of_a_site_applies_no_migration(tmp_path):
    result = dedupsite("serve", "--only", "beat", DEDUPSITE_HOME=str(tmp_path))
    assert "run `dedupsite migrate` first" in result.stderr
