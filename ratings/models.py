from django.db import models

from dumps.models import Dump
from humaneval_ratings.records import MAX_NAME_LENGTH


class Snapshot(models.Model):
    """All the boards computed from one dump."""

    dump = models.OneToOneField(Dump, models.PROTECT, related_name="snapshot")
    # Bytes, since a JSON column would reorder keys and respell numbers.
    leaderboard_bytes = models.BinaryField()
    audit_bytes = models.BinaryField()
    # Compressed. Null until it is worked out for a dump that has no margins.json, and empty if it cannot be.
    margins_bytes = models.BinaryField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.dump.name


class ModelRecord(models.Model):
    """What one snapshot says about one model. `ratings.timelines` writes and reads it."""

    # By its dump: to find that in a snapshot's row, SQLite would read through the whole leaderboard.
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, to_field="dump", related_name="records")
    model = models.CharField(max_length=MAX_NAME_LENGTH)
    battles = models.PositiveBigIntegerField()
    votes = models.PositiveBigIntegerField()
    lines = models.BinaryField(help_text="Its line on each board.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "snapshot"], name="one_record_per_snapshot")]

    def __str__(self) -> str:
        return self.model


class ModelTally(models.Model):
    """One model's results against each opponent, in one dump. See `ratings.tallies`."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="tallies")
    model = models.CharField(max_length=MAX_NAME_LENGTH)
    boards = models.BinaryField()
    compressed = models.BooleanField(default=False)
    # Its meetings prompt by prompt. They are large, and go when the dump's votes do.
    results = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "snapshot"], name="one_tally_per_snapshot")]

    def __str__(self) -> str:
        return self.model


class BattleIndex(models.Model):
    """What the explorer searches. Only the newest snapshot has one. See `ratings.explorer.index`."""

    snapshot = models.OneToOneField(Snapshot, models.CASCADE, related_name="battle_index")
    packed = models.BinaryField()

    def __str__(self) -> str:
        return str(self.snapshot)
