from django.db import models

from dumps.models import Dump


class Snapshot(models.Model):
    """All the boards computed from one dump."""

    dump = models.OneToOneField(Dump, models.PROTECT, related_name="snapshot")
    # Bytes, since a JSON column would reorder keys and respell numbers.
    leaderboard_bytes = models.BinaryField()
    audit_bytes = models.BinaryField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.dump.name
