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
        migrations.RemoveConstraint(
            model_name="prompt",
            name="one_prompt_per_key",
        ),
        migrations.RemoveConstraint(
            model_name="translation",
            name="one_translation_per_prompt",
        ),
        migrations.AddField(
            model_name="output",
            name="kept_away",
            field=models.BooleanField(
                editable=False, help_text="It is replaced, and was held or rejected.", null=True
            ),
        ),
        migrations.AddField(
            model_name="output",
            name="replacing",
            field=models.BigIntegerField(editable=False, help_text="The id of the old version.", null=True),
        ),
        migrations.AddField(
            model_name="prompt",
            name="replacing",
            field=models.BigIntegerField(editable=False, help_text="The id of the old version.", null=True),
        ),
        migrations.AddField(
            model_name="translation",
            name="replacing",
            field=models.BigIntegerField(editable=False, help_text="The id of the old version.", null=True),
        ),
        migrations.AddIndex(
            model_name="output",
            index=models.Index(
                condition=models.Q(("replacing__isnull", False)),
                fields=["replacing"],
                name="succeeding_outputs",
            ),
        ),
        migrations.AddIndex(
            model_name="prompt",
            index=models.Index(
                condition=models.Q(("replacing__isnull", False)),
                fields=["replacing"],
                name="succeeding_prompts",
            ),
        ),
        migrations.AddIndex(
            model_name="translation",
            index=models.Index(
                condition=models.Q(("replacing__isnull", False)),
                fields=["replacing"],
                name="succeeding_translations",
            ),
        ),
        migrations.AddConstraint(
            model_name="output",
            constraint=models.UniqueConstraint(
                models.F("prompt"),
                models.F("contestant"),
                django.db.models.functions.comparison.Coalesce("settings", 0),
                condition=models.Q(
                    models.Q(("status__in", ["replaced", "taken_down"]), _negated=True), ("replacing", None)
                ),
                name="one_output_per_prompt_model_and_settings",
            ),
        ),
        migrations.AddConstraint(
            model_name="prompt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replaced_at", None), ("replacing", None)),
                fields=("prompt_set", "key"),
                name="one_prompt_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="translation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("replacing", None)),
                fields=("prompt", "language"),
                name="one_translation_per_prompt",
                violation_error_message="This prompt already has a translation in that language.",
            ),
        ),
    ]
