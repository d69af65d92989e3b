from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import F
from django.urls import reverse

from tests.support.pages import words


@pytest.fixture
def sign_in(db, client, settings):
    settings.PROXIES = 1
    for name in ("ann", "bob"):
        User.objects.create_user(name, password="right", is_staff=True)

    def send(name="ann", password="right", forwarded="192.0.2.1"):
        client.cookies.clear()
        data = {"username": name, "password": password}
        return client.post(reverse("admin:login"), data, headers={"X-Forwarded-For": forwarded})

    return send


def fail(sign_in, times, **options):
    return [sign_in(password="wrong", **options).status_code for _ in range(times)]


def test_five_failures_lock_one_name_at_one_address_for_a_while(sign_in):
    assert fail(sign_in, 5) == [200, 200, 200, 200, 429]
    assert "Try again in 15 minutes" in words(sign_in())
    assert sign_in("bob").status_code == sign_in(forwarded="192.0.2.2").status_code == 302
    assert sign_in(forwarded="192.0.2.2, 192.0.2.1").status_code == 429
    assert "wrong" not in str(AccessAttempt.objects.values())
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert sign_in().status_code == 302


def test_without_a_proxy_the_forwarded_address_is_ignored(sign_in, settings):
    settings.PROXIES = 0
    fail(sign_in, 5)
    assert sign_in(forwarded="192.0.2.2").status_code == 429


def test_a_command_unlocks_and_a_success_starts_the_count_again(sign_in):
    fail(sign_in, 5, forwarded="no address")
    call_command("axes_reset_username", "ann")
    for _ in range(2):
        assert fail(sign_in, 4, forwarded="no address") == [200] * 4
        assert sign_in(forwarded="no address").status_code == 302


def test_an_account_without_staff_status_is_told_so(sign_in):
    User.objects.update(is_staff=False)
    assert "no staff status" in words(sign_in())
    assert "no staff status" not in words(sign_in(password="wrong"))
