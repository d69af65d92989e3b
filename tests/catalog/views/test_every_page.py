"""What must hold on all pages, found by walking the routes so that a new one is covered too."""

import re

import pytest
from django.contrib import admin
from django.urls import reverse

from dedupsite.catalog import urls as catalog
from dedupsite.catalog.exports import start_comparison, start_map
from dedupsite.catalog.exports.downloads import start_export
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import Collection, Upload, host_key
from dedupsite.catalog.rules.preview import start_preview
from dedupsite.jobs.workers.runner import work_until_idle
from dedupsite.review import urls as review
from dedupsite.review.decisions.decide import decide
from dedupsite.review.decisions.traps import listed_traps
from dedupsite.review.models import Cluster, Decision
from filters.rules import Rules
from tests.support.uploads import imported

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def upload():
    url = f"https://ann:hunter2@example.com/{MARKUP}"
    rows = [f"url,{MARKUP},text", f"{url},{url},{url}", f"{url}/,{MARKUP},{url} more"]
    rows.append(f"{url}/a/a/a/a,,")
    rows.append(f"bad://ann:hunter2@{MARKUP},,")
    return imported(rows, MARKUP, MARKUP, column="url")


@pytest.fixture
def pages(upload, admin_user):
    export = start_export(table_of(upload.collection, upload, "report"), "csv", admin_user)
    preview = start_preview(upload.collection, Rules.of("aggressive"))
    comparison, migration_map = start_comparison(upload, upload), start_map(upload, upload)
    work_until_idle()
    found = []
    cluster = Cluster.objects.first()
    decision = Decision(collection=upload.collection, action="keep", user=admin_user)
    decide(decision, cluster.pk, cluster.version)
    for prefix, target in (
        ("catalog_upload_", upload),
        ("catalog_collection_", upload.collection),
        ("review_cluster_", upload.collection),
    ):
        values = {"pk": target.pk, "object_id": target.pk, "host_key": host_key("example.com")}
        values |= {"export_id": export.pk, "job_id": preview.pk, "comparison_id": comparison.pk}
        values |= {
            "cluster_id": cluster.pk,
            "decision_id": decision.pk,
            "format_name": "csv",
            "map_id": migration_map.pk,
            "trap_id": listed_traps(upload.collection)[0][0],
        }
        stock = (
            r for model in (Upload, Collection) for r in admin.site.get_model_admin(model).urls
        )
        for route in (r for r in (*stock, *catalog.pages, *review.pages) if prefix in r.name):
            for place in (1, 2, 3):
                known = values | {"place": place}
                arguments = {name: known[name] for name in route.pattern.converters}
                found.append(reverse(f"admin:{route.name}", kwargs=arguments))
    found += [f"{upload.get_absolute_url()}?show={name}" for name in ("duplicate", "rejected")]
    found += [
        reverse("admin:review_cluster_detail", args=[upload.collection_id, each.pk])
        for each in Cluster.objects.all()
    ]
    found.append(reverse("admin:review_cluster_queue", args=[upload.collection_id]) + "?state=any")
    found.append(upload.collection.get_absolute_url() + f"?q=img&exclude={MARKUP}")
    found.append(migration_map.get_absolute_url() + "?show=confident")
    jobs = reverse("admin:jobs_job_changelist")
    return {*found, reverse("admin:index"), jobs, f"{jobs}{upload.job_id}/change/"}


def test_users_text_is_escaped_passwords_are_masked_and_assets_are_local(admin_client, pages):
    responses = [admin_client.get(page) for page in pages]
    assert {response.status_code for response in responses} == {200, 302, 405}
    shown = "".join(response.text for response in responses if not response.streaming)
    assert "https://***@example.com/&lt;img" in shown
    assert MARKUP not in shown
    assert "hunter2" not in shown
    assert not re.search(r"""(src|href|action)=["']?(\w+:|//)""", shown)
