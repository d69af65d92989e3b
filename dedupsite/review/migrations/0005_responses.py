import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0003_responses"),
        ("jobs", "0003_message_field"),
        ("review", "0004_versions"),
    ]

    operations = [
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
                ("evidence", models.CharField(max_length=100)),
                ("content", models.BigIntegerField()),
                ("title", models.BigIntegerField()),
                ("stand_in", models.BigIntegerField()),
                ("reason", models.CharField(max_length=100)),
                ("clustered", models.BooleanField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.RemoveIndex(
            model_name="cluster",
            name="cluster_by_size",
        ),
        migrations.RemoveIndex(
            model_name="cluster",
            name="cluster_by_kind",
        ),
        migrations.RemoveIndex(
            model_name="cluster",
            name="cluster_by_host",
        ),
        migrations.AddField(
            model_name="cluster",
            name="advice",
            field=models.SmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="cluster",
            name="verdicts",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="clustering",
            name="judged",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="clustering",
            name="kinds",
            field=models.CharField(default="ptvs", max_length=100),
        ),
        migrations.AddField(
            model_name="clustering",
            name="page_counts",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="clustering",
            name="pages",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="clustering",
            name="prefer",
            field=models.CharField(default="best", max_length=10),
        ),
        migrations.AddField(
            model_name="clustering",
            name="purpose",
            field=models.CharField(default="pages", max_length=10),
        ),
        migrations.AddField(
            model_name="review",
            name="pages",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="review",
            name="prefer",
            field=models.CharField(default="best", max_length=10),
        ),
        migrations.AlterField(
            model_name="decision",
            name="action",
            field=models.CharField(
                choices=[
                    ("keep", "Keep"),
                    ("keep all", "Keep All"),
                    ("take out", "Take Out"),
                    ("advice", "Advice"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="cluster",
            index=models.Index(
                fields=["clustering", "undecided", "advice", "size", "id", "twin", "kept"],
                name="cluster_by_size",
            ),
        ),
        migrations.AddIndex(
            model_name="cluster",
            index=models.Index(
                fields=[
                    "clustering",
                    "kind",
                    "undecided",
                    "advice",
                    "size",
                    "id",
                    "twin",
                    "kept",
                ],
                name="cluster_by_kind",
            ),
        ),
        migrations.AddIndex(
            model_name="cluster",
            index=models.Index(
                fields=[
                    "clustering",
                    "host_key",
                    "undecided",
                    "advice",
                    "size",
                    "id",
                    "twin",
                    "kept",
                    "kind",
                ],
                name="cluster_by_host",
            ),
        ),
    ]
