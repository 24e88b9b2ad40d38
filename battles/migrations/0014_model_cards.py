import django.core.validators
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0013_prompts_for_rounds"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="contestant",
            name="battles_contestant_values",
        ),
        migrations.AddField(
            model_name="contestant",
            name="context_length",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(2000000000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="contestant",
            name="description",
            field=models.CharField(blank=True, max_length=2000),
        ),
        migrations.AddField(
            model_name="contestant",
            name="input_price",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
            ),
        ),
        migrations.AddField(
            model_name="contestant",
            name="link",
            field=models.CharField(
                blank=True,
                max_length=500,
                validators=[
                    django.core.validators.URLValidator(
                        ["http", "https"], message="Give an address that starts with https:// or http://."
                    )
                ],
            ),
        ),
        migrations.AddField(
            model_name="contestant",
            name="open_weights",
            field=models.BooleanField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="contestant",
            name="output_price",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                max_digits=12,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
            ),
        ),
        migrations.AddField(
            model_name="contestant",
            name="release_date",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="contestant",
            name="size",
            field=models.PositiveBigIntegerField(
                blank=True, null=True, validators=[django.core.validators.MinValueValidator(1)]
            ),
        ),
        migrations.AddConstraint(
            model_name="contestant",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("produces", "text"), ("produces", "image"), _connector="OR"),
                    models.Q(
                        ("token_limit_as", "max_tokens"),
                        ("token_limit_as", "max_completion_tokens"),
                        ("token_limit_as", "not_sent"),
                        _connector="OR",
                    ),
                    models.Q(("size__gt", 0)),
                    models.Q(("context_length__gt", 0)),
                    models.Q(("input_price__gte", 0)),
                    models.Q(("output_price__gte", 0)),
                    models.Q(
                        ("link", ""),
                        ("link__istartswith", "https://"),
                        ("link__istartswith", "http://"),
                        _connector="OR",
                    ),
                ),
                name="battles_contestant_values",
            ),
        ),
    ]
