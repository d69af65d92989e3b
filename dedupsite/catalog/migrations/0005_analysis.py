import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0004_comparisons"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="collection",
            name="link_lists",
        ),
        migrations.AddField(
            model_name="keyspace",
            name="analysis_options",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="keyspace",
            name="analyzed_place",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="keyspace",
            name="list_version",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="keyspace",
            name="queued_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="keyspace",
            name="queued_place",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="keyspace",
            name="redirects_pending",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="keyspace",
            name="unjudged_sites",
            field=models.JSONField(default=list),
        ),
        migrations.CreateModel(
            name="ChangedHost",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "keyspace",
                        "host_key",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("host_key", models.BigIntegerField()),
                ("name", models.CharField(max_length=255)),
                ("changes", models.BigIntegerField()),
                (
                    "keyspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.keyspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="HostCounts",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "keyspace",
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
                ("searched_for_traps", models.BooleanField()),
                (
                    "keyspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.keyspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="BestSpelling",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "keyspace",
                        "place",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("place", models.BigIntegerField()),
                ("first_place", models.BigIntegerField()),
                (
                    "keyspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.keyspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["keyspace", "first_place"], name="spelling_by_first")
                ],
            },
        ),
        migrations.CreateModel(
            name="CrossSiteRedirect",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "keyspace",
                        "place",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("place", models.BigIntegerField()),
                ("target_site", models.BigIntegerField()),
                (
                    "keyspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.keyspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["keyspace", "target_site"], name="redirect_by_target")
                ],
            },
        ),
        migrations.CreateModel(
            name="FoundTrap",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("site_key", models.BigIntegerField()),
                ("kind", models.CharField(max_length=10)),
                ("pattern", models.TextField()),
                ("low", models.IntegerField()),
                ("high", models.IntegerField()),
                ("urls", models.BigIntegerField()),
                ("first_place", models.BigIntegerField()),
                ("reason", models.CharField(max_length=100)),
                ("examples", models.JSONField()),
                (
                    "keyspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.keyspace",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["keyspace", "site_key"], name="trap_by_site")],
            },
        ),
        migrations.CreateModel(
            name="UrlVerdict",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "keyspace",
                        "place",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("place", models.BigIntegerField()),
                ("page", models.BigIntegerField()),
                ("evidence", models.CharField(max_length=100)),
                ("stand_in", models.BigIntegerField()),
                ("reason", models.CharField(max_length=100)),
                ("content", models.BigIntegerField()),
                ("title", models.BigIntegerField()),
                ("response_place", models.BigIntegerField()),
                (
                    "keyspace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.keyspace",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
                "indexes": [
                    models.Index(fields=["keyspace", "stand_in"], name="verdict_by_stand_in")
                ],
            },
        ),
    ]
