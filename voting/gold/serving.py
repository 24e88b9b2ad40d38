"""Which gold task a voter can still be given."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.models import Prompt
from battles.pool import playable_outputs
from voting.models import GoldTask, Voter


def servable_tasks() -> QuerySet[GoldTask]:
    return GoldTask.objects.filter(
        Exists(playable_outputs().filter(pk=OuterRef("battle__output_a"))),
        Exists(playable_outputs().filter(pk=OuterRef("battle__output_b"))),
        active=True,
        flagged=False,
        battle__prompt__status=Prompt.Status.APPROVED,
    )


def choose_gold_task(voter: Voter, among: QuerySet[GoldTask]) -> GoldTask | None:
    """One that they have not been shown, with no output whose author they were told."""
    a, b = OuterRef("battle__output_a"), OuterRef("battle__output_b")
    shares_output = (
        Q(battle__output_a=a) | Q(battle__output_a=b) | Q(battle__output_b=a) | Q(battle__output_b=b)
    )
    spoiled = voter.showings.filter(
        Q(battle=OuterRef("battle")) | Q(shares_output, told=True),
        prompt=OuterRef("battle__prompt"),
    )
    return among.exclude(Exists(spoiled)).select_related("battle").order_by("?").first()
