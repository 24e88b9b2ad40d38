import django.db.models.deletion
from django.db import migrations, models

import battles.tokens


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0017_successors"),
    ]

    operations = [
        migrations.CreateModel(
            name="StagedChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(default=battles.tokens.new_token, max_length=24)),
                (
                    "hiding",
                    models.BooleanField(
                        help_text="An import until its last commit, and a deletion after that."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StagedRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=20)),
                ("row", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="StagedStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("function", models.CharField(help_text="Its dotted path.", max_length=200)),
                ("arguments", models.JSONField()),
            ],
        ),
        migrations.AddIndex(
            model_name="output",
            index=models.Index(
                condition=models.Q(("status", "taken_down")), fields=["prompt"], name="erased_outputs"
            ),
        ),
        migrations.AddField(
            model_name="stagedrow",
            name="change",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rows", to="battles.stagedchange"
            ),
        ),
        migrations.AddField(
            model_name="stagedstep",
            name="change",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="steps", to="battles.stagedchange"
            ),
        ),
        migrations.AddIndex(
            model_name="stagedrow",
            index=models.Index(fields=["table", "row", "change"], name="staged_rows"),
        ),
    ]
