from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import dedupsite.db.fields


def queue_runs(apps: Any, schema_editor: Any) -> None:
    """A run fills in the responses, judges the URLs, and makes today's templates."""
    collections, jobs, reviews = (
        apps.get_model(name).objects.using(schema_editor.connection.alias)
        for name in ("catalog.Collection", "jobs.Job", "review.Review")
    )
    jobs.filter(kind="cluster: count slugs").delete()
    for collection in collections.exclude(name_digest=None):
        review, _ = reviews.get_or_create(collection=collection)
        arguments = {"collection_id": collection.pk}
        review.revision += 1
        review.job = jobs.create(
            kind="cluster", subject=collection.name, arguments=arguments, after=review.job
        )
        review.save(update_fields=["revision", "job"])


class Migration(migrations.Migration):
    dependencies = [("review", "0005_responses")]

    operations = [
        migrations.DeleteModel(name="SlugValue"),
        migrations.CreateModel(
            name="OpenPart",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "clustering",
                        "place",
                        "context",
                        "value_key",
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
                ("context", dedupsite.db.fields.DigestField()),
                ("value_key", models.BigIntegerField()),
                ("most", models.IntegerField()),
                ("group_key", dedupsite.db.fields.DigestField()),
                ("names_key", models.BigIntegerField()),
            ],
            options={"abstract": False, "default_permissions": ()},
        ),
        migrations.AddIndex(
            model_name="openpart",
            index=models.Index(
                fields=["clustering", "context", "value_key", "most", "place"],
                name="openpart_by_context",
            ),
        ),
        migrations.RemoveField(model_name="cluster", name="also_template"),
        migrations.AddField(
            model_name="clustering", name="languages", field=models.BooleanField(default=False)
        ),
        migrations.AddField(
            model_name="review", name="languages", field=models.BooleanField(default=False)
        ),
        migrations.RunPython(queue_runs, migrations.RunPython.noop),
    ]
