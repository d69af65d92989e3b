import csv
import json

import pytest
from django.urls import reverse

from dedupsite.review.models import Decision
from dedupsite.review.queue.differences import highlighted
from tests.support.pages import address, body, link, words
from tests.support.review import SITE, clustered, decided, kept_paths, queue, settle
from tests.support.uploads import current

pytestmark = pytest.mark.usefixtures("transactional_db")
PATHS = [
    "/item/1?color=red&size=1",
    "/item/2?color=%E8%93%9D",
    "/item/3?color=red",
    "/s?q=1",
    "/s?q=2",
]


def page(name, *arguments):
    return reverse(f"admin:review_cluster_{name}", args=[current().pk, *arguments])


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        (
            {},
            ["2 left to review", "up to −3", "3 template https://example.com/item/{id}?color&size"],
        ),
        ({"kind": "params"}, ["1 left to review", "2 params"]),
        ({"least": 3, "host": "EXAMPLE.com"}, ["1 left to review", "3 template"]),
        ({"state": "decided"}, ["No cluster matches"]),
        ({"host": "a b"}, ["not a host name"]),
    ],
)
def test_the_queue_is_filtered_and_counted(admin_client, query, shown):
    clustered(PATHS)
    text = words(admin_client.get(page("queue"), query))
    assert [part for part in shown if part not in text] == []


def test_only_the_differing_parts_are_marked():
    pieces = highlighted("https://www.example.com/item/1?a=1&b=2&c=3", [f"{SITE}/item/2?a=1&b=3"])
    assert [piece for piece, differs in pieces if differs] == ["www.", "1", "2&c=3"]


def test_a_clusters_page_counts_values_and_pages_through_members(admin_client):
    clustered([*PATHS, *(f"/item/{n}" for n in range(10, 120))])
    response = admin_client.get(page("detail", queue()[0].pk))
    assert "color 3 2 red 蓝 size 1 1 1" in words(response)
    places = set()
    while response:
        places |= {member.entry.place for member in response.context["members"]}
        response = (following := link(response, "next")) and admin_client.get(following)
    assert len(places) == 113


def test_deciding_and_undoing_work_without_javascript_and_are_logged(admin_client):
    clustered(PATHS)
    cluster = queue()[0]
    form = {"choice": "one", "version": cluster.version, "next": "//elsewhere.example/"}
    assert admin_client.post(page("decide", cluster.pk), form).url == page("queue")
    assert "admin has decided" in words(
        admin_client.post(page("decide", cluster.pk), form, follow=True)
    )
    record = words(admin_client.get(address("collection_record", current().pk, 2)))
    assert f"Dropped in favour of {SITE}{PATHS[0]} Overrule Keep this URL" in record
    assert "Dropped by Keep the representative admin" in record

    admin_client.post(page("undo", Decision.objects.get().pk))
    assert "Undone: admin" in words(admin_client.get(page("log")))
    assert kept_paths() == PATHS


def test_a_bulk_decision_goes_by_the_pages_filter(admin_client):
    clustered(PATHS)
    stale = admin_client.get(page("queue")).context["clustering"].version
    clustered(["/s?q=3"])
    refused = admin_client.post(page("bulk"), {"choice": "one", "version": stale}, follow=True)
    assert "The queue has changed" in words(refused)
    form = {"choice": "one", "version": refused.context["clustering"].version}
    admin_client.post(page("bulk") + "?kind=params", form)
    settle()
    assert kept_paths() == PATHS[:4]


def test_exports_show_what_was_dropped(admin_client):
    clustered(PATHS)
    decided(queue(kind="params")[0])
    rows = csv.reader(
        body(admin_client.get(page("export", "csv"), {"state": "decided"})).splitlines()
    )
    assert [row[3:6] for row in rows][1:] == [
        [f"{SITE}/s?q=1", "true", "true"],
        [f"{SITE}/s?q=2", "false", "false"],
    ]
    assert json.loads(body(admin_client.get(page("export", "jsonl"))))["members"] == [
        SITE + p for p in PATHS[:3]
    ]
    form = {"what": "dropped", "format": "jsonl"}
    row = json.loads(body(admin_client.post(address("collection_exports", current().pk), form)))
    assert (row["url"], row["status"], row["first"]["line"]) == (f"{SITE}/s?q=2", "dropped", 4)


def test_the_collections_page_charts_the_funnel_and_the_waste(admin_client):
    clustered([*PATHS, PATHS[0]])
    decided(queue()[0])
    text = words(admin_client.get(current().get_absolute_url()))
    assert "Records 6 Unique 5 Kept 3" in text
    assert (
        "has 3 URLs Download the clean list One URL for each page Of 5 distinct URLs, 2 went."
        in text
    )
    assert "See why Next: Review 1 cluster" in text
    assert (
        "similar example.com 4 Patterns with the most URLs example.com/item/{id}?color&size 3"
        in text
    )


def test_saving_the_settings_clusters_again(admin_client):
    clustered(PATHS)
    admin_client.post(page("settings"), {"significant": "q, color"})
    settle()
    assert [cluster.pattern for cluster in queue()] == [f"{SITE}/item/{{id}}?color=red&size"]
