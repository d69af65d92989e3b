import re
from typing import Any

from django.db import migrations, models

_READABLE = re.compile(
    r"[^@]+|[^@, ]+@(?:[a-z0-9]+(?:-[a-z0-9]+)*\.)*[a-z]+(?:/[\w./-]*)?", re.I | re.A
)


def drop_scoped_names(apps: Any, schema_editor: Any) -> None:
    """A significant name with `@` did nothing, so what was built or decided under it had none."""
    database = schema_editor.connection.alias
    for model in ("Review", "Clustering", "Decision"):
        rows = apps.get_model("review", model).objects.using(database)
        for pk, names in list(rows.exclude(significant=[]).values_list("pk", "significant")):
            plain = [name for name in names if "@" not in name]
            if plain != names and model == "Review":  # The next run builds the clusters anew.
                valid = list(filter(_READABLE.fullmatch, names))
                rows.filter(pk=pk).update(significant=valid, revision=models.F("revision") + 1)
            elif plain != names:
                rows.filter(pk=pk).update(significant=plain)


class Migration(migrations.Migration):
    dependencies = [("review", "0003_ranking_indexes")]

    operations = [
        migrations.AddField("cluster", "last_decision", models.BigIntegerField(null=True)),
        migrations.AddField("cluster", "pairs", models.BigIntegerField(null=True)),
        migrations.AddField("clustering", "changes", models.BigIntegerField(default=0)),
        migrations.RunPython(drop_scoped_names, migrations.RunPython.noop),
    ]
