import django.db.models.deletion
from django.db import migrations, models

import battles.tokens
import dumps.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("battles", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dump",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=32, unique=True)),
                ("cutoff", models.DateTimeField()),
                (
                    "folder",
                    models.CharField(
                        default=battles.tokens.new_token, editable=False, max_length=24, unique=True
                    ),
                ),
                ("manifest_bytes", models.BinaryField()),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "credit",
                    models.TextField(
                        blank=True, help_text="Who collected these votes, and under which licence."
                    ),
                ),
                ("salt", models.CharField(default=dumps.models.new_salt, editable=False, max_length=64)),
                ("in_open_arena", models.BooleanField(default=False, editable=False)),
                (
                    "reweigh",
                    models.BooleanField(
                        default=False,
                        help_text="The vote-quality pipeline replaces its votes' weights. A given 0 stays out.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("folder", models.CharField(max_length=24, unique=True)),
                ("file_names", models.JSONField()),
                ("abandoned", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="ImportedBattle",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(max_length=24, unique=True)),
                ("record", models.TextField(help_text="Its line in battles.jsonl.")),
                (
                    "model_a",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="battles.contestant",
                    ),
                ),
                (
                    "model_b",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="battles.contestant",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="imported_battles",
                        to="battles.round",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="battles", to="dumps.source"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DumpFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.BigIntegerField()),
                ("rows", models.BigIntegerField(null=True)),
                (
                    "gzip_size",
                    models.BigIntegerField(help_text="Of the compressed copy, if it has one.", null=True),
                ),
                ("withdrawn_at", models.DateTimeField(null=True)),
                ("withdrawal_reason", models.TextField(blank=True)),
                (
                    "expired_at",
                    models.DateTimeField(
                        help_text="When its time under the retention rule ended.", null=True
                    ),
                ),
                (
                    "erased",
                    models.BooleanField(default=False, help_text="Whether the store has let go of it yet."),
                ),
                (
                    "dump",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="dumps.dump"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [models.UniqueConstraint(fields=("dump", "name"), name="one_file_per_name")],
            },
        ),
        migrations.CreateModel(
            name="ImportedVote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(max_length=24)),
                ("voter", models.CharField(blank=True, max_length=24)),
                ("winner", models.CharField(max_length=8)),
                ("weight", models.FloatField()),
                ("left", models.CharField(blank=True, max_length=7)),
                ("date", models.DateField(null=True)),
                (
                    "battle",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="votes",
                        to="dumps.importedbattle",
                        to_field="token",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["battle"], name="imported_votes_by_battle")],
                "constraints": [
                    models.UniqueConstraint(fields=("token",), name="unique_imported_vote_token")
                ],
            },
        ),
    ]
