from typing import Any

from django.db import migrations, models
from django.db.models.functions import Length


def mark_old_outlines(apps: Any, schema_editor: Any) -> None:
    """The next analysis of their collections reads these uploads again."""
    database = schema_editor.connection.alias
    responses = apps.get_model("catalog", "Response").objects.using(database)
    old = responses.alias(size=Length("outline")).filter(version=1, size__gt=0)
    spans = apps.get_model("catalog", "Span").objects.using(database)
    uploads = apps.get_model("catalog", "Upload").objects.using(database)
    for upload, collection in list(uploads.values_list("pk", "collection")):
        ranges = spans.filter(upload=upload).values_list("first_place", "last_place")
        if any(old.filter(collection=collection, place__range=ends).exists() for ends in ranges):
            uploads.filter(pk=upload).update(lacks_responses=True)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0006_kinds"),
    ]

    operations = [
        migrations.AddField("hostcounts", "kinds", models.JSONField(default=dict)),
        migrations.AddField("urlverdict", "copy_pattern", models.BigIntegerField(default=0)),
        migrations.AddIndex(
            "urlverdict", models.Index(fields=["keyspace", "kind", "place"], name="verdict_by_kind")
        ),
        migrations.AddIndex(
            "urlverdict",
            models.Index(fields=["keyspace", "copy_pattern", "place"], name="verdict_by_pattern"),
        ),
        migrations.RunPython(mark_old_outlines, migrations.RunPython.noop),
    ]
