import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import dedupsite.catalog.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Clustering",
            fields=[
                (
                    "id",
                    models.AutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("significant", models.JSONField(default=list)),
                ("slugs", models.IntegerField(null=True)),
                ("near_urls", models.BooleanField(default=False)),
                ("method", models.CharField(default="combined", max_length=10)),
                ("threshold", models.FloatField(default=0.5)),
                ("revision", models.IntegerField()),
                ("rules", models.JSONField()),
                ("last_place", models.BigIntegerField(default=0)),
                ("wasteful_hosts", models.JSONField(default=list)),
                ("histogram", models.JSONField(default=list)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.collection",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Boilerplate",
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
                ("stage", models.IntegerField()),
                ("shingles", models.BinaryField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Crowded",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "clustering",
                        "context",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("context", dedupsite.catalog.fields.DigestField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DirtyGroup",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "clustering",
                        "group_key",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("group_key", dedupsite.catalog.fields.DigestField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "clustering",
                        "group_key",
                        "names_key",
                        "place",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("group_key", dedupsite.catalog.fields.DigestField()),
                ("names_key", models.BigIntegerField()),
                ("place", models.BigIntegerField()),
                ("weight", models.IntegerField()),
                ("names", models.TextField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("significant", models.JSONField(default=list)),
                ("slugs", models.IntegerField(null=True)),
                ("near_urls", models.BooleanField(default=False)),
                ("method", models.CharField(default="combined", max_length=10)),
                ("threshold", models.FloatField(default=0.5)),
                (
                    "collection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="catalog.collection",
                    ),
                ),
                ("revision", models.IntegerField(default=1)),
                (
                    "active_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "current",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="review.clustering",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Revisit",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "collection",
                        "place",
                        "moved",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("place", models.BigIntegerField()),
                ("moved", models.BooleanField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Signature",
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
                ("place", models.BigIntegerField()),
                ("simhash", models.BinaryField()),
                ("bands", models.BinaryField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SlugValue",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "clustering",
                        "context",
                        "value_key",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("context", dedupsite.catalog.fields.DigestField()),
                ("value_key", models.BigIntegerField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Unmatched",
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
                ("place", models.BigIntegerField()),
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
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Cluster",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("group_key", dedupsite.catalog.fields.DigestField()),
                ("names_key", models.BigIntegerField()),
                ("name_keys", models.TextField()),
                ("last_place", models.BigIntegerField()),
                ("kind", models.CharField(max_length=10)),
                ("also_template", models.BooleanField()),
                ("pattern", models.TextField()),
                ("host_key", models.BigIntegerField()),
                ("representative", models.BigIntegerField()),
                ("samples", models.CharField(max_length=100)),
                ("size", models.BigIntegerField()),
                ("kept", models.BigIntegerField()),
                ("cleared", models.BigIntegerField()),
                ("undecided", models.BooleanField()),
                ("signature", models.BigIntegerField()),
                ("twin", models.BooleanField()),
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
                "verbose_name": "cluster",
                "verbose_name_plural": "clusters",
                "default_permissions": ("view",),
                "indexes": [
                    models.Index(
                        fields=["clustering", "undecided", "size", "id"], name="cluster_by_size"
                    ),
                    models.Index(fields=["clustering", "host_key"], name="cluster_by_host"),
                    models.Index(fields=["clustering", "signature"], name="cluster_by_members"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("clustering", "group_key", "names_key"), name="cluster_by_group"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("keep", "Keep"),
                            ("keep all", "Keep All"),
                            ("take out", "Take Out"),
                        ],
                        max_length=10,
                    ),
                ),
                ("keep", models.IntegerField(default=1)),
                ("member", models.TextField(blank=True)),
                ("place", models.BigIntegerField(null=True)),
                ("kind", models.CharField(blank=True, max_length=10)),
                ("pattern", models.TextField(blank=True)),
                ("group_key", dedupsite.catalog.fields.DigestField(null=True)),
                ("names_key", models.BigIntegerField(default=0)),
                ("example", models.TextField(blank=True)),
                ("significant", models.JSONField(default=list)),
                ("filter", models.JSONField(null=True)),
                ("standing", models.BooleanField(default=False)),
                ("clusters", models.BigIntegerField(default=0)),
                ("dropped", models.BigIntegerField(default=0)),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.collection",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "undone_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "decision",
                "verbose_name_plural": "decisions",
                "default_permissions": ("add", "change"),
                "indexes": [
                    models.Index(fields=["collection", "action"], name="decision_by_action")
                ],
            },
        ),
        migrations.CreateModel(
            name="TextMatch",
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
                ("place", models.BigIntegerField()),
                ("leader", models.BigIntegerField()),
                ("similarity", models.FloatField()),
                ("distance", models.IntegerField()),
                ("missed", models.FloatField()),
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
                "indexes": [
                    models.Index(fields=["clustering", "leader"], name="textmatch_by_leader")
                ],
            },
        ),
        migrations.CreateModel(
            name="UrlMatch",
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
                ("place", models.BigIntegerField()),
                ("leader", models.BigIntegerField()),
                ("similarity", models.FloatField()),
                ("distance", models.IntegerField()),
                ("host_key", models.BigIntegerField()),
                ("group_key", dedupsite.catalog.fields.DigestField()),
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
                "indexes": [
                    models.Index(fields=["clustering", "host_key"], name="urlmatch_by_host")
                ],
            },
        ),
    ]
