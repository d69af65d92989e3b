import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0006_open_parts"),
    ]

    operations = [
        migrations.AlterField(
            model_name="decision",
            name="action",
            field=models.CharField(
                choices=[
                    ("keep", "Keep"),
                    ("keep all", "Keep All"),
                    ("take out", "Take Out"),
                    ("advice", "Advice"),
                    ("exclude", "Exclude"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="FoundTrap",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=10)),
                ("pattern", models.TextField()),
                ("low", models.IntegerField()),
                ("high", models.IntegerField()),
                ("urls", models.BigIntegerField()),
                ("reason", models.CharField(max_length=100)),
                ("examples", models.JSONField()),
                (
                    "clustering",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="traps",
                        to="review.clustering",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="HostCounts",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "clustering",
                        "host_key",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("host_key", models.BigIntegerField()),
                ("pages", models.BigIntegerField()),
                ("copies", models.BigIntegerField()),
                ("errors", models.BigIntegerField()),
                ("traps", models.BigIntegerField()),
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
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
    ]
