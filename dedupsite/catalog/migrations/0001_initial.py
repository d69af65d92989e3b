import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import dedupsite.catalog.fields
import dedupsite.catalog.models.exports
import dedupsite.catalog.models.uploads


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "id",
                    models.AutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "name_digest",
                    dedupsite.catalog.fields.DigestField(editable=False, null=True, unique=True),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "rekey_job",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
            ],
            options={
                "verbose_name": "collection",
                "verbose_name_plural": "collections",
            },
        ),
        migrations.CreateModel(
            name="Keyspace",
            fields=[
                (
                    "id",
                    models.AutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rules", models.JSONField(default=dict)),
                ("rules_version", models.IntegerField()),
                ("dropped", models.BigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="CollectionLock",
            fields=[
                (
                    "collection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="catalog.collection",
                    ),
                ),
                ("last_place", models.BigIntegerField(default=0)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="collection",
            name="keyspace",
            field=models.OneToOneField(
                editable=False, on_delete=django.db.models.deletion.PROTECT, to="catalog.keyspace"
            ),
        ),
        migrations.AddField(
            model_name="collection",
            name="next_keyspace",
            field=models.OneToOneField(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="catalog.keyspace",
            ),
        ),
        migrations.CreateModel(
            name="RecordDetail",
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
                ("method", models.CharField(max_length=32)),
                ("content_type", models.CharField(blank=True, max_length=255)),
                ("body", models.BinaryField()),
                ("columns", models.TextField()),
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
            name="Rejection",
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
                ("reason", models.CharField(max_length=255)),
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
            name="TakenFile",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "collection",
                        "digest",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("digest", dedupsite.catalog.fields.DigestField()),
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
            name="Upload",
            fields=[
                (
                    "id",
                    models.AutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, verbose_name="file")),
                (
                    "file",
                    models.FileField(
                        blank=True, upload_to=dedupsite.catalog.models.uploads.stored_name
                    ),
                ),
                ("size", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="uploaded")),
                ("finished_at", models.DateTimeField(null=True)),
                ("day", models.DateField(null=True)),
                ("options", models.JSONField(default=dict)),
                ("reading", models.JSONField(default=dict)),
                ("notes", models.JSONField(default=dict)),
                ("withdrawing", models.BooleanField(default=False)),
                ("new", models.BigIntegerField(default=0, verbose_name="new")),
                ("duplicate", models.BigIntegerField(default=0, verbose_name="duplicate")),
                ("rejected", models.BigIntegerField(default=0, verbose_name="rejected")),
                ("forgotten", models.BigIntegerField(default=0)),
                ("documents", models.BigIntegerField(default=0)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="catalog.collection",
                        verbose_name="collection",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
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
                "verbose_name": "upload",
                "verbose_name_plural": "uploads",
            },
        ),
        migrations.CreateModel(
            name="Record",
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
                ("line", models.BigIntegerField()),
                ("text", models.TextField(blank=True)),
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
                (
                    "upload",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.upload",
                    ),
                ),
            ],
            options={
                "verbose_name": "record",
                "verbose_name_plural": "records",
                "permissions": [("forget_record", "Can forget record")],
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                (
                    "id",
                    models.AutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("what", models.CharField(max_length=20)),
                ("format", models.CharField(max_length=10)),
                ("name", models.CharField(max_length=300)),
                (
                    "file",
                    models.FileField(
                        blank=True, upload_to=dedupsite.catalog.models.exports.stored_name
                    ),
                ),
                ("size", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exports",
                        to="catalog.collection",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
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
                (
                    "upload",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exports",
                        to="catalog.upload",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Document",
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
                ("text", models.BigIntegerField()),
                ("text_column", models.TextField(blank=True)),
                ("html_column", models.TextField(blank=True)),
                ("characters", models.IntegerField()),
                ("html", models.BinaryField()),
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
                "indexes": [
                    models.Index(fields=["collection", "text", "place"], name="document_by_text")
                ],
            },
        ),
        migrations.CreateModel(
            name="Forgotten",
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
                ("first_place", models.BigIntegerField()),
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
                "indexes": [
                    models.Index(
                        fields=["collection", "first_place", "place"], name="forgotten_by_first"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Host",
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
                ("urls", models.BigIntegerField()),
                ("duplicates", models.BigIntegerField()),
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
                "indexes": [
                    models.Index(fields=["keyspace", "urls", "host_key"], name="host_by_size")
                ],
            },
        ),
        migrations.CreateModel(
            name="Duplicate",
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
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=["keyspace", "first_place", "place"], name="duplicate_by_first"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="DroppedDocument",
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
                ("stand_in", models.BigIntegerField()),
                ("decision", models.BigIntegerField()),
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
                    models.Index(
                        fields=["keyspace", "stand_in"], name="droppeddocument_by_stand_in"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Dropped",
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
                ("stand_in", models.BigIntegerField()),
                ("decision", models.BigIntegerField()),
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
                    models.Index(fields=["keyspace", "stand_in"], name="dropped_by_stand_in")
                ],
            },
        ),
        migrations.CreateModel(
            name="DocumentKey",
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
                ("digest", dedupsite.catalog.fields.DigestField()),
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
                "indexes": [
                    models.Index(fields=["keyspace", "digest", "place"], name="document_by_digest")
                ],
            },
        ),
        migrations.CreateModel(
            name="Pair",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "collection",
                        "place",
                        "decision",
                        "stand_in",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("place", models.BigIntegerField()),
                ("decision", models.BigIntegerField()),
                ("stand_in", models.BigIntegerField()),
                ("kept", models.BooleanField()),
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
                "indexes": [
                    models.Index(
                        fields=["collection", "decision", "place"], name="pair_by_decision"
                    ),
                    models.Index(fields=["collection", "stand_in"], name="pair_by_stand_in"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Repeat",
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
                ("duplicates", models.BigIntegerField()),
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
                "indexes": [
                    models.Index(fields=["keyspace", "duplicates", "place"], name="repeat_by_count")
                ],
            },
        ),
        migrations.CreateModel(
            name="Text",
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
                ("digest", dedupsite.catalog.fields.DigestField()),
                ("host_key", models.BigIntegerField()),
                ("characters", models.IntegerField()),
                ("content", models.BinaryField()),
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
                "indexes": [
                    models.Index(
                        fields=["collection", "host_key", "place", "characters"],
                        name="text_by_host",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("collection", "digest"), name="text_by_digest")
                ],
            },
        ),
        migrations.CreateModel(
            name="Span",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("first_place", models.BigIntegerField()),
                ("last_place", models.BigIntegerField()),
                ("part", models.TextField(blank=True)),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spans",
                        to="catalog.upload",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["upload", "last_place"], name="span_by_upload")],
            },
        ),
        migrations.CreateModel(
            name="Url",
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
                ("fingerprint", dedupsite.catalog.fields.DigestField()),
                ("host_key", models.BigIntegerField()),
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
                "indexes": [
                    models.Index(fields=["keyspace", "host_key", "place"], name="url_by_host")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("keyspace", "fingerprint"), name="url_by_fingerprint"
                    )
                ],
            },
        ),
    ]
