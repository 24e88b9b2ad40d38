import django.db.models.deletion
import django.db.models.functions.comparison
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0015_indexes_for_staff"),
        ("dumps", "0004_blobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImportRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("staging", "Staging"), ("shown", "Shown"), ("cleared", "Cleared")],
                        default="staging",
                        max_length=7,
                    ),
                ),
                (
                    "rounds_added",
                    models.JSONField(default=list, help_text="Their ids, should it have to be taken back."),
                ),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="importedvote",
            name="unique_imported_vote_token",
        ),
        migrations.AddField(
            model_name="importedbattle",
            name="added_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="importedbattle",
            name="dropped_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="importedlabels",
            name="added_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="importedlabels",
            name="dropped_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="importedvote",
            name="added_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="importedvote",
            name="dropped_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="added_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="source",
            name="dropped_by",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name="importedbattle",
            name="model_a",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="battles.contestant",
            ),
        ),
        migrations.AlterField(
            model_name="importedbattle",
            name="model_b",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="battles.contestant",
            ),
        ),
        migrations.AlterField(
            model_name="importedlabels",
            name="token",
            field=models.CharField(max_length=24),
        ),
        migrations.AddConstraint(
            model_name="importedlabels",
            constraint=models.UniqueConstraint(
                models.F("token"),
                django.db.models.functions.comparison.Coalesce("dropped_by", 0),
                name="one_imported_label_per_token",
            ),
        ),
        migrations.AddConstraint(
            model_name="importedvote",
            constraint=models.UniqueConstraint(
                models.F("token"),
                django.db.models.functions.comparison.Coalesce("dropped_by", 0),
                name="one_imported_vote_per_token",
            ),
        ),
        migrations.AddConstraint(
            model_name="importrun",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("state", "staging"), ("state", "shown"), ("state", "cleared"), _connector="OR")
                ),
                name="dumps_importrun_values",
            ),
        ),
    ]
