"""Looking for a collection's rules, and choosing among them."""

import json
import re

import pytest
from django.urls import reverse

from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.control import cancel, retry
from dedupsite.jobs.execution import run_job
from dedupsite.review.models import Suggestion
from dedupsite.review.suggestions import search as searching
from filters.rules import Rules
from tests.support.crawling import crawler, finished, serving
from tests.support.schedules import ran, scheduled, work_without_pauses
from tests.support.texts import article, lines_of
from tests.support.uploads import current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")


def crawl(*forms):
    records = [{"url": form.format(n), "text": article(n)} for n in range(6) for form in forms]
    return imported(lines_of(records), name="crawl.jsonl")


def press(client, work=True, **button):
    address = reverse("admin:review_cluster_choose", args=[current().pk])
    response = client.post(address, button, follow=True)
    if work:
        work_without_pauses()
    return response


def listed(client, show="open"):
    address = reverse("admin:review_cluster_suggestions", args=[current().pk])
    suggestions = (row["suggestion"] for row in client.get(address, {"show": show}).context["rows"])
    return {str(each.rules).split()[-1]: each.pk for each in suggestions}


@pytest.fixture
def found(admin_client):
    crawl(
        "https://a.example/{}", *(f"https://a.example/{{}}?{q}" for q in ("ref=1", "ref=2", "s=1"))
    )
    press(admin_client, search="")
    return listed(admin_client)


def test_accepting_re_keys_without_waiting_for_an_earlier_one_and_can_be_undone(
    admin_client, found
):
    assert list(found) == ["ref@a.example", "s@a.example"]
    ref, other = found.values()
    press(admin_client, work=False, accept=ref)
    press(admin_client, accept=other)
    assert (len(kept(current())), listed(admin_client)) == (6, {})
    press(admin_client, search="")
    assert listed(admin_client, "accepted") == found
    press(admin_client, retract=ref)
    assert (len(kept(current())), listed(admin_client)) == (18, {"ref@a.example": ref})


def test_the_saving_is_what_the_preview_merges(admin_client, found):
    address = press(admin_client, preview=found["ref@a.example"]).request["PATH_INFO"]
    assert admin_client.get(address).context["result"].merging == 12
    assert Suggestion.objects.get(parameter="ref").saves == 12


def test_a_dismissal_outlasts_searches_and_other_suggestions_go_with_their_evidence(
    admin_client, found
):
    ref, other = found.values()
    press(admin_client, dismiss=ref)
    press(admin_client, search="")
    assert listed(admin_client) == {"s@a.example": other}
    start_withdrawal(current().uploads.get())
    work_without_pauses()
    press(admin_client, search="")
    assert (listed(admin_client), listed(admin_client, "dismissed")) == ({}, {"ref@a.example": ref})
    assert "nothing was done" in press(admin_client, accept=f"{ref} {other}").text
    press(admin_client, restore=ref)
    assert (list(listed(admin_client)), current().rules) == (["ref@a.example"], Rules())
    start_deletion(current())
    work_without_pauses()
    assert not Suggestion.objects.exists()


def test_a_stopped_search_goes_on_and_sees_twins_later_documents_and_hints(
    admin_client, monkeypatch
):
    monkeypatch.setattr(searching, "URLS_PER_STEP", 1)
    imported([f"https://a.example/{n}" for n in range(6)] + ["b.example/?gclid=1", "b.example/"])
    crawl("https://a.example/{}", "https://www.a.example/{}")
    job = searching.request_search(current().pk)
    run_job(job.pk, after_step=lambda job: "site" in job.position and cancel(job))
    assert retry(job)
    schedule = scheduled({"suggest": {}})
    assert ran(schedule) == ("done", "Suggested rules to look at: 2.")
    assert list(listed(admin_client)) == ["www@a.example", "gclid@b.example"]


def shop(path):
    """Forty products, linked with parameters that mean nothing, from pages that are much alike."""
    query = dict(re.findall(r"[?&](\w+)=(\w*)", path))
    if product := re.match(r"/page/(\d+)", path):
        n = int(product[1])
        body, links = article(n), [f"/page/{(n + 1) % 40}?ref=next", f"/page/{n}?print=1"]
    else:
        n = int(query.get("start", 0))
        body = f"{article('intro', 400)} {article(f'items {n}', 25)}"
        links = [f"/page/{item}" for item in range(n, n + 10)] + [f"/?start={(n + 10) % 40}"]
    anchors = "".join(f'<a href="{link}"></a>' for link in links)
    return 200, {}, f"<nav>{article('menu')}</nav><main><p>{body}</p>{anchors}</main>"


@pytest.mark.slow
def test_a_second_crawl_with_the_accepted_rules_fetches_less_and_misses_nothing(
    admin_client, processes, tmp_path
):
    with serving(0) as site:
        site.answer, site.start, output = shop, f"{site.address}/", tmp_path / "pages.jsonl"
        finished(
            processes, crawler(processes, site, FEEDS=json.dumps({str(output): {"format": "jl"}}))
        )
        first, site.hits = [path for _, path, _ in site.hits], []
        imported(output.read_bytes(), name=output.name)
        press(admin_client, search="")
        press(admin_client, accept=" ".join(map(str, listed(admin_client).values())))
        file = admin_client.get(reverse("admin:catalog_collection_rules_file", args=[current().pk]))
        (tmp_path / "rules.json").write_bytes(file.content)
        finished(processes, crawler(processes, site, DEDUPSITE_RULES=tmp_path / "rules.json"))
        second = [path for _, path, _ in site.hits]
    assert (len(first), len(second)) == (125, 45)
    assert {*map(str, map(shop, second))} == {*map(str, map(shop, first))}
