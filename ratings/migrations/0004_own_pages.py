from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ratings", "0003_reasons_and_labels"),
    ]

    operations = [
        migrations.CreateModel(
            name="OwnPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Such as about, privacy or terms, for /pages/about/. The same in every language. The name home replaces the heading and the first words of the home page.",
                        max_length=60,
                        verbose_name="name in the address",
                    ),
                ),
                ("language", models.CharField(max_length=24)),
                ("title", models.CharField(max_length=200)),
                (
                    "body",
                    models.TextField(
                        blank=True,
                        help_text="In Markdown, without pictures or HTML.",
                        max_length=100000,
                        verbose_name="text",
                    ),
                ),
                ("in_footer", models.BooleanField(default=True, verbose_name="linked in the footer")),
                (
                    "legal",
                    models.BooleanField(
                        default=False,
                        help_text="Visitors to a members' arena can read it. They can always read privacy and terms.",
                        verbose_name="legal notice",
                    ),
                ),
                ("changed_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "verbose_name": "page",
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("slug", "language"), name="one_page_per_language")
                ],
            },
        ),
    ]
