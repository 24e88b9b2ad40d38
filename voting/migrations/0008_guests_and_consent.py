import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("voting", "0007_conversations"),
    ]

    operations = [
        migrations.AddField(
            model_name="voter",
            name="is_guest",
            field=models.BooleanField(db_default=False, default=False, editable=False, verbose_name="guest"),
        ),
        migrations.AddField(
            model_name="voter",
            name="must_consent",
            field=models.BooleanField(
                db_default=False,
                default=False,
                editable=False,
                help_text="What they agreed to has been replaced.",
            ),
        ),
        migrations.CreateModel(
            name="ConsentText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("language", models.CharField(max_length=24)),
                (
                    "statement",
                    models.TextField(
                        help_text="In Markdown, such as: I accept the [terms](/pages/terms/), and that my votes are published anonymously. The arena adds how votes are published, and under which licence.",
                        max_length=2000,
                    ),
                ),
                ("written_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("replaced_at", models.DateTimeField(editable=False, null=True)),
            ],
            options={
                "ordering": ["-id"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("replaced_at", None)),
                        fields=("language",),
                        name="one_consent_text_in_force",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Agreement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("words", models.TextField()),
                ("agreed_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "voter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="agreements",
                        to="voting.voter",
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="agreements",
                        to="voting.consenttext",
                    ),
                ),
            ],
        ),
    ]
