from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0005_analysis"),
    ]

    operations = [
        migrations.AddField(
            model_name="urlverdict",
            name="kind",
            field=models.CharField(default="", max_length=10),
        ),
    ]
