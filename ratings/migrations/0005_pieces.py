from django.apps.registry import Apps
from django.db import migrations, models


def move_to_pieces(apps: Apps, schema_editor: object) -> None:
    """Each stays in one piece. Later publications replace them."""
    pieces = apps.get_model("ratings", "Piece").objects
    indexes = apps.get_model("ratings", "BattleIndex").objects
    for folder, packed in indexes.values_list("snapshot__dump__folder", "packed"):
        pieces.create(folder=folder, model="", start=0, packed=packed)
    tallies = apps.get_model("ratings", "ModelTally").objects.exclude(results=None)
    for folder, model, packed in tallies.values_list("snapshot__dump__folder", "model", "results").iterator(
        20
    ):
        pieces.create(folder=folder, model=model, start=0, packed=packed)


class Migration(migrations.Migration):
    dependencies = [
        ("ratings", "0004_own_pages"),
    ]

    operations = [
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "folder",
                    models.CharField(help_text="That of its dump, which may not exist yet.", max_length=24),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                ("start", models.PositiveBigIntegerField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("folder", "model", "start"), name="one_piece_per_place")
                ],
            },
        ),
        migrations.RunPython(move_to_pieces, migrations.RunPython.noop),
        migrations.RemoveField(model_name="modeltally", name="results"),
        migrations.DeleteModel(name="BattleIndex"),
    ]
