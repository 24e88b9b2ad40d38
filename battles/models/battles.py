from django.db import models
from django.db.models.functions import Coalesce

from battles.models.outputs import Output
from battles.models.prompts import Prompt
from battles.models.rounds import Dimension, Round
from battles.tokens import TOKEN_LENGTH, new_token, unique_token


class Battle(models.Model):
    """Two outputs for the same prompt, under one criterion. It has no winner and no sides."""

    token = models.CharField(max_length=TOKEN_LENGTH, default=new_token, editable=False)
    prompt = models.ForeignKey(Prompt, models.PROTECT, related_name="battles", db_index=False)
    output_a = models.ForeignKey(Output, models.PROTECT, related_name="battles_as_a", db_index=False)
    output_b = models.ForeignKey(Output, models.PROTECT, related_name="battles_as_b")
    round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="battles", db_index=False)
    dimension = models.ForeignKey(
        Dimension, models.PROTECT, null=True, related_name="battles", db_index=False
    )
    free_places = models.PositiveSmallIntegerField(
        default=0, help_text="In a round: the votes that it needs and that no open showing is about to give."
    )
    position = models.PositiveIntegerField(null=True, help_text="In its contest, if its round stops early.")
    passed_over = models.BooleanField(default=False, help_text="Its contest went on without it.")
    not_needed = models.BooleanField(default=False, help_text="Its contest is decided.")

    class Meta:
        indexes = [
            models.Index(fields=["round"], condition=models.Q(round__isnull=False), name="battles_in_rounds"),
            models.Index(
                fields=["dimension"],
                condition=models.Q(dimension__isnull=False),
                name="battles_in_dimensions",
            ),
            models.Index(fields=["prompt", "-id"], name="battles_newest_first"),
            models.Index(
                fields=["round", "free_places", "id"],
                condition=models.Q(free_places__gt=0),
                name="battle_queue",
            ),
        ]
        constraints = [
            unique_token("battle"),
            models.CheckConstraint(
                condition=models.Q(output_a__lt=models.F("output_b")), name="battle_outputs_in_order"
            ),
            # NULLs never collide in a unique index, and the open arena has no round.
            models.UniqueConstraint(
                "output_a",
                "output_b",
                Coalesce("round", 0),
                Coalesce("dimension", 0),
                name="one_battle_per_pair_criterion_and_round",
            ),
        ]

    def __str__(self) -> str:
        return f"Battle {self.pk}"
