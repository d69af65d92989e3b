from typing import Any

from django.db import migrations


def queue_analyses(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    reviews = apps.get_model("review", "Review").objects.using(database)
    jobs = apps.get_model("jobs", "Job").objects.using(database)
    live = reviews.exclude(collection__name_digest=None)
    for review in live.exclude(analysis_job__state="waiting").select_related("collection"):
        job = jobs.create(
            kind="analyze",
            subject=review.collection.name,
            arguments={"collection_id": review.pk},
            after_id=review.analysis_job_id,
        )
        reviews.filter(pk=review.pk).update(analysis_job=job)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0007_kinds_and_outlines"),
        ("review", "0008_analysis"),
    ]

    operations = [migrations.RunPython(queue_analyses, migrations.RunPython.noop)]
