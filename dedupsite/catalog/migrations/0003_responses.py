from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def mark_earlier_data(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    apps.get_model("catalog", "Collection").objects.using(database).update(link_lists=False)
    uploads = apps.get_model("catalog", "Upload").objects.using(database)
    uploads.filter(day=None).update(lacks_responses=True)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_message_codes"),
    ]

    operations = [
        migrations.AddField(
            model_name="collection",
            name="link_lists",
            field=models.BooleanField(default=True, editable=False),
        ),
        migrations.AddField(
            model_name="collection",
            name="purpose",
            field=models.CharField(default="pages", editable=False, max_length=10),
        ),
        migrations.AddField(
            model_name="pair",
            name="reason",
            field=models.CharField(default="", max_length=100),
        ),
        migrations.AddField(
            model_name="upload",
            name="lacks_responses",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "collection",
                        "place",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("place", models.BigIntegerField()),
                ("facts", models.TextField()),
                ("outline", models.BinaryField()),
                ("version", models.SmallIntegerField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.collection",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.RunPython(mark_earlier_data, migrations.RunPython.noop),
    ]
