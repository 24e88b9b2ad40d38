from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("voting", "0008_guests_and_consent"),
    ]

    operations = [
        migrations.AddField(
            model_name="voter",
            name="nothing_left",
            field=models.JSONField(editable=False, null=True),
        ),
    ]
