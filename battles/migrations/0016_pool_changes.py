from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0015_indexes_for_staff"),
    ]

    operations = [
        migrations.CreateModel(
            name="PoolChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "prompt",
                    models.BigIntegerField(help_text="It got an output, for the open arena.", null=True),
                ),
                (
                    "battle",
                    models.BigIntegerField(help_text="It wants a vote again, in its round.", null=True),
                ),
            ],
        ),
    ]
