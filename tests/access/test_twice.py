"""A form that is sent twice, by a double click or a reload, is handled once."""

import re
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Event

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from dedupsite.api.models import Token
from dedupsite.catalog.models import Upload
from dedupsite.catalog.views import sending
from dedupsite.jobs import submissions
from dedupsite.jobs.models import CrawlQueue, Job, Submission
from tests.access.test_every_route import ROUTES, world  # noqa: F401
from tests.support.pages import address, words
from tests.support.routes import address_of, payload, registered
from tests.support.uploads import imported

pytestmark = pytest.mark.usefixtures("transactional_db")

TOKENS = reverse("admin:api_token_changelist")
RECORDS = {"admin.LogEntry", "sessions.Session", "jobs.Submission"}  # Of requests, not of results.
# Other uses of a route than the one in ROUTES.
MORE = [("admin:catalog_collection_exports", {"what": "kept", "format": "sitemap"})]


def from_page(client, page=TOKENS):
    found = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(page).text)
    return {"csrfmiddlewaretoken": found[1]}


@pytest.mark.slow
@pytest.mark.embedded
def test_no_form_creates_anything_the_second_time(admin_client, admin_user, world):  # noqa: F811
    def counts():
        models = {model._meta.label: model for model in apps.get_models() if model._meta.managed}
        return {label: models[label]._base_manager.count() for label in models.keys() - RECORDS}

    faults, arguments = [], registered()
    forms = [(name, payload(route, world)) for name, route in ROUTES.items() if route.change]
    for name, data in forms + MORE:
        if name.startswith("admin:"):
            target = address_of(name, ROUTES[name], arguments[name], world)
            admin_client.cookies.clear()
            admin_client.force_login(admin_user)
            form = data | from_page(admin_client)
            with transaction.atomic():
                admin_client.post(target, form)
                before = counts()
                admin_client.post(target, form)
                faults += [(name, model) for model, now in counts().items() if now > before[model]]
                transaction.set_rollback(True)
    assert faults == []


def test_a_reload_makes_no_second_token_even_after_the_first_is_revoked(admin_client):
    form = {"name": "crawler"} | from_page(admin_client)
    secret = admin_client.post(TOKENS, form).context["secret"]
    again = admin_client.post(TOKENS, form, follow=True)
    assert "That token was created already" in words(again)
    assert secret not in again.text
    Token.objects.get().delete()
    admin_client.post(TOKENS, form)
    assert not Token.objects.exists()
    admin_client.post(TOKENS, form | from_page(admin_client))
    assert Token.objects.count() == 1


def test_other_files_from_the_same_page_are_no_repeat_and_a_refusal_is_given_again(admin_client):
    form = {"collection": "c"} | from_page(admin_client)

    def send(content):
        return admin_client.post(address("upload_add"), form | {"file": BytesIO(content)})

    answers = [send(b"https://example.com/%c\n" % letter) for letter in b"aab"]
    assert answers[0].url == answers[1].url != answers[2].url
    assert [upload.file.read()[-2:] for upload in Upload.objects.order_by("pk")] == [b"a\n", b"b\n"]
    assert [send(b"").status_code for _ in range(2)] == [400, 400]


def test_a_second_click_waits_for_the_first_and_sends_nothing(admin_client, tmp_path, monkeypatch):
    queue = CrawlQueue.objects.create(name="q", url=f"disk://{tmp_path}")
    page = address("collection_send", imported(["https://example.com/"]).collection_id)
    form = {"queue": queue.pk, "which": "all"} | from_page(admin_client, page)
    start, waiting = sending.start_sending, Event()

    def slowly(*arguments, **options):
        assert waiting.wait(30)
        return start(*arguments, **options)

    def click(_):
        client = Client()
        client.cookies.update(admin_client.cookies)
        try:
            return client.post(page, form).url
        finally:
            connection.close()

    claim = Submission.objects.get_or_create

    def watched(**fields):
        submission, is_new = claim(**fields)
        if not is_new:
            waiting.set()
        return submission, is_new

    monkeypatch.setattr(sending, "start_sending", slowly)
    monkeypatch.setattr(Submission.objects, "get_or_create", watched)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(click, range(2))) == [reverse("admin:jobs_job_queues")] * 2

    Submission.objects.update(location="")  # As if its process had been killed.
    monkeypatch.setattr(submissions, "MAX_WAIT_SECONDS", 0)
    assert "the first has not ended" in words(admin_client.post(page, form, follow=True))
    assert Job.objects.filter(kind="send to queue").count() == 1
