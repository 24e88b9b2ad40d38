import django.db.models.functions.comparison
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0016_pool_changes"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="output",
            name="one_output_per_prompt_model_and_settings",
        ),
        migrations.AddConstraint(
            model_name="output",
            constraint=models.UniqueConstraint(
                models.F("prompt"),
                models.F("contestant"),
                django.db.models.functions.comparison.Coalesce("settings", 0),
                condition=models.Q(("status__in", ["replaced", "taken_down"]), _negated=True),
                name="one_output_per_prompt_model_and_settings",
            ),
        ),
    ]
