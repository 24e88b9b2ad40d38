from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("battles", "0008_dimension_makers"),
    ]

    operations = [
        migrations.AddConstraint(
            model_name="pairingpriority",
            constraint=models.CheckConstraint(
                condition=models.Q(models.Q(("weight__gte", 0))), name="battles_pairingpriority_values"
            ),
        ),
    ]
