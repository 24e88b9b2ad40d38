from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0014_model_cards"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="output",
            index=models.Index(
                condition=models.Q(("status", "held")), fields=["prompt"], name="held_outputs"
            ),
        ),
        migrations.AddIndex(
            model_name="output",
            index=models.Index(
                fields=["contestant", "settings", "status", "prompt"], name="outputs_by_model"
            ),
        ),
    ]
