from django.db import migrations

import dedupsite.db.fields


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_crawl_queues")]

    # The column stays as it is.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField(
                    "job",
                    "message",
                    dedupsite.db.fields.MessageField(blank=True, verbose_name="message"),
                )
            ]
        )
    ]
