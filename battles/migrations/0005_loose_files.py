from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0004_forgotten_questions"),
    ]

    operations = [
        migrations.CreateModel(
            name="LooseFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "holder",
                    models.CharField(
                        blank=True, help_text="The job that may yet give it a row, if any.", max_length=24
                    ),
                ),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="jobrun",
            name="battles_jobrun_values",
        ),
        migrations.AlterField(
            model_name="jobrun",
            name="job",
            field=models.CharField(
                choices=[
                    ("publish", "Publish a dump"),
                    ("generate", "Generate outputs"),
                    ("answer", "Answer a voter's question"),
                    ("sweep_questions", "Find waiting questions"),
                    ("expire_showings", "Free abandoned places in rounds"),
                    ("clear_sessions", "Delete expired sessions"),
                    ("clear_up", "Clear up after killed jobs and a corrected clock"),
                ],
                max_length=32,
            ),
        ),
        migrations.AddConstraint(
            model_name="jobrun",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("job", "publish"),
                        ("job", "generate"),
                        ("job", "answer"),
                        ("job", "sweep_questions"),
                        ("job", "expire_showings"),
                        ("job", "clear_sessions"),
                        ("job", "clear_up"),
                        _connector="OR",
                    ),
                    models.Q(
                        ("outcome", "running"),
                        ("outcome", "done"),
                        ("outcome", "idle"),
                        ("outcome", "failed"),
                        ("outcome", "killed"),
                        _connector="OR",
                    ),
                ),
                name="battles_jobrun_values",
            ),
        ),
    ]
