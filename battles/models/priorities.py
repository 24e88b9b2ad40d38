from django.db import models

from battles.models.contestants import Contestant
from infra.value_checks import check_values


@check_values(models.Q(weight__gte=0))
class PairingPriority(models.Model):
    """What the last snapshot says of a model, for the open arena's pairing. A model without one is new."""

    contestant = models.OneToOneField(Contestant, models.CASCADE, primary_key=True, related_name="priority")
    rating = models.FloatField()
    margin = models.FloatField(help_text="Half the width of its interval.")
    weight = models.FloatField()

    def __str__(self) -> str:
        return f"Priority of model {self.pk}"


class RecentPairing(models.Model):
    """The models of a battle that the open arena served. Only the newest rows are read, to keep shares.

    Showings say the same, but only through three joins, and mixed with those of rounds.
    """

    first = models.BigIntegerField()
    second = models.BigIntegerField()
    repeat = models.BooleanField()

    def __str__(self) -> str:
        return f"Pairing {self.pk}"
