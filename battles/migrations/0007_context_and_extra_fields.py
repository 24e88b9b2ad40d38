from django.db import migrations, models

import battles.models.endpoints


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0006_render_again"),
    ]

    operations = [
        migrations.AddField(
            model_name="contestant",
            name="extra_fields_sent",
            field=models.JSONField(
                default=list,
                editable=False,
                help_text="Each set of an endpoint's extra fields that it generated with.",
            ),
        ),
        migrations.AddField(
            model_name="endpoint",
            name="extra_fields",
            field=models.JSONField(
                blank=True,
                help_text='Sent with every call, such as {"provider": {"require_parameters": true}}. They are shown publicly beside each model that generated with them, so put no secret here.',
                null=True,
                validators=[battles.models.endpoints.validate_extra_fields],
                verbose_name="extra request fields",
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="context",
            field=models.JSONField(
                default=list,
                editable=False,
                help_text="Fixed messages before the first turn, each with a role and a content.",
            ),
        ),
        migrations.AddField(
            model_name="prompt",
            name="context_html",
            field=models.JSONField(default=list, editable=False),
        ),
    ]
