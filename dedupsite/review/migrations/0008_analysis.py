import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models import F
from django.utils import timezone


def _rows(apps: Any, schema_editor: Any, model: str) -> Any:
    return apps.get_model(model).objects.using(schema_editor.connection.alias)


def hand_advice_to_the_analysis(apps: Any, schema_editor: Any) -> None:
    """Accepted advice stays in the log. What it dropped, the analysis drops by itself."""
    advice = _rows(apps, schema_editor, "review.Decision").filter(action="advice")
    keyspaces = _rows(apps, schema_editor, "catalog.Keyspace")
    for decision in advice.select_related("collection"):
        collection = decision.collection
        pairs = _rows(apps, schema_editor, "catalog.Pair").filter(collection=collection)
        pairs.filter(decision=decision.pk).delete()
        for keyspace in filter(None, (collection.keyspace_id, collection.next_keyspace_id)):
            own = {"keyspace": keyspace, "decision": decision.pk}
            _rows(apps, schema_editor, "catalog.DroppedDocument").filter(**own).delete()
            _rows(apps, schema_editor, "catalog.Dropped").filter(**own).delete()
            left = _rows(apps, schema_editor, "catalog.Dropped").filter(keyspace=keyspace)
            keyspaces.filter(pk=keyspace).update(dropped=left.count())
    jobs = _rows(apps, schema_editor, "jobs.Job").filter(pk__in=advice.values("job"))
    jobs.exclude(state="done").update(
        state="done", token="", held_until=None, message="", finished_at=timezone.now()
    )
    advice.update(standing=False)


def carry_reviews_over(apps: Any, schema_editor: Any) -> None:
    clusters = _rows(apps, schema_editor, "review.Cluster")
    for pk, verdicts in list(clusters.exclude(verdicts="").values_list("pk", "verdicts")):
        clusters.filter(pk=pk).update(different=json.loads(verdicts)[1])
    clusters.filter(advice__gt=1).update(advice=1)
    # What a policy has dropped so far stays dropped.
    for lock in _rows(apps, schema_editor, "catalog.CollectionLock"):
        decisions = _rows(apps, schema_editor, "review.Decision").filter(collection=lock.pk)
        decisions.update(last_place_seen=lock.last_place)


def queue_analyses(apps: Any, schema_editor: Any) -> None:
    reviews = _rows(apps, schema_editor, "review.Review").exclude(collection__name_digest=None)
    for review in reviews.select_related("collection"):
        job = _rows(apps, schema_editor, "jobs.Job").create(
            kind="analyze", subject=review.collection.name, arguments={"collection_id": review.pk}
        )
        own = _rows(apps, schema_editor, "review.Review").filter(pk=review.pk)
        own.update(analysis_job=job, revision=F("revision") + 1)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0005_analysis"),
        ("jobs", "0004_dismissed"),
        ("review", "0007_traps"),
    ]

    operations = [
        migrations.AddField("cluster", "different", models.BigIntegerField(default=0)),
        migrations.AddField("clustering", "policies_applied_at", models.BigIntegerField(default=0)),
        migrations.AddField("decision", "drop_different", models.BooleanField(default=False)),
        migrations.AddField("decision", "last_place_seen", models.BigIntegerField(default=0)),
        migrations.AddField(
            "review",
            "analysis_job",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="jobs.job",
            ),
        ),
        migrations.RunPython(hand_advice_to_the_analysis),
        migrations.RunPython(carry_reviews_over),
        migrations.RemoveField("cluster", "verdicts"),
        migrations.RemoveField("clustering", "judged"),
        migrations.RemoveField("clustering", "page_counts"),
        migrations.RemoveField("clustering", "pages"),
        migrations.RemoveField("review", "pages"),
        migrations.AlterField("cluster", "last_decision", models.BigIntegerField(default=0)),
        migrations.AlterField("cluster", "pairs", models.BigIntegerField(default=0)),
        migrations.DeleteModel("FoundTrap"),
        migrations.DeleteModel("HostCounts"),
        migrations.DeleteModel("PageMatch"),
        migrations.CreateModel(
            name="PageMatch",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "clustering",
                        "place",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "clustering",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="review.clustering",
                    ),
                ),
                ("place", models.BigIntegerField()),
                ("page", models.BigIntegerField()),
            ],
            options={"abstract": False, "default_permissions": ()},
        ),
        migrations.RunPython(queue_analyses),
    ]
