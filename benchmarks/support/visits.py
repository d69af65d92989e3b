"""Prints, as JSON, a session for the site in the environment, and a request for each page."""

import json
import os
import sys
from typing import Any

import django


def described() -> dict[str, Any]:
    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.test import Client
    from django.urls import reverse

    from dedupsite.catalog.models import Collection, Host, Record, Repeat, Url
    from dedupsite.review.queue.filters import Filter, current_clustering

    client = Client()
    client.force_login(
        User.objects.get_or_create(username="a", is_staff=True, is_superuser=True)[0]
    )
    collection = Collection.objects.get()
    pk, upload, keyed = collection.pk, collection.uploads.earliest("pk"), collection.keyspace_id
    middle = Url.objects.filter(keyspace=keyed, place__gt=upload.records // 2).earliest("place")
    repeated = Repeat.objects.filter(keyspace=keyed).order_by("duplicates", "place").last()
    host = Host.objects.filter(keyspace=keyed).latest("urls")
    clustering = current_clustering(collection)
    assert clustering
    clusters = Filter().select(clustering).order_by("-size", "-id")
    largest = clusters.first() or sys.exit("the start of the list has no clusters to review")
    small = clusters.filter(size__lte=10).first() or largest
    deep = f"?after={middle.place}"

    def address(name: str, *arguments: object) -> str:
        return reverse(f"admin:{name}", args=arguments)

    def browse(name: str, *arguments: object) -> str:
        return address(f"catalog_collection_{name}", pk, *arguments)

    def review(name: str, *arguments: object) -> str:
        return address(f"review_cluster_{name}", pk, *arguments)

    own = address("catalog_upload_change", upload.pk)
    pages = {
        "Dashboard": address("index"),
        "Queues": address("jobs_job_queues"),
        **{
            f"List of {model._meta.verbose_name_plural}": address(
                f"{model._meta.app_label}_{model._meta.model_name}_changelist"
            )
            for model in admin.site._registry
            if model._meta.app_label != "review"
        },
        "Upload": own,
        "Upload, deep in its duplicates": f"{own}{deep}&show=duplicate",
        **{
            f"Upload: {name}": address(f"catalog_upload_{name}", upload.pk)
            for name in ("status", "reading", "send", "delete")
        },
        **{
            f"Collection: {name}": browse(name)
            for name in (
                "urls",
                "repeated",
                "hosts",
                "rules",
                "exports",
                "send",
                "change",
                "delete",
            )
        },
        "Collection, deep in its URLs": browse("urls") + deep,
        "Largest host, deep": browse("host", host.host_key) + deep,
        "A URL": browse("record", small.representative),
        "The most repeated URL": browse("record", (repeated or middle).place),
        **{
            f"Review: {name}": review(name)
            for name in ("queue", "texts", "suggestions", "settings", "log")
        },
        "Review: queue, deep": f"{review('queue')}?after={small.size}.{small.pk}",
        **{
            f"Review: queue, {name}": f"{review('queue')}?{chosen}"
            for name, chosen in {
                "one kind": "kind=template",
                "a kind that has none": "kind=text",
                "the largest host": f"host={host.name}",
                "any state": "state=any",
                "decided": "state=decided",
                "by size": "least=3&most=5",
            }.items()
        },
        "A cluster of ten": review("detail", small.pk),
        "The largest cluster": review("detail", largest.pk),
    }
    text = Record.objects.get(collection=collection, place=middle.place).text
    return {
        "session": client.session.session_key,
        "pages": pages,
        "searches": {
            "Search for a URL": [browse("find"), {"q": text}],
            "Search for a host": [browse("find"), {"q": host.name}],
            "Search for a text": [review("texts"), {"text": "a few words to look for"}],
        },
        "decisions": {
            "a cluster of ten": [review("detail", small.pk), review("decide", small.pk)],
            "the largest cluster": [review("detail", largest.pk), review("decide", largest.pk)],
            "all of a kind": [f"{review(name)}?kind={small.kind}" for name in ("queue", "bulk")],
        },
        "log": review("log"),
    }


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "dedupsite.settings"
    django.setup()
    print(json.dumps(described()))
