"""Which gold task a voter can still be given."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.models import Prompt, Round
from battles.pool import playable_outputs, playable_prompts
from infra.statements import compiled
from voting.already_seen import met_before
from voting.models import GoldTask, Voter


def servable_tasks(round_: Round | None, *, qualifying: bool) -> QuerySet[GoldTask]:
    """A check among other battles must share their question and modality, or it would stand out."""
    overall = Q(battle__dimension=None)
    if round_ is None:
        in_play = Q(battle__prompt__category__modality__in=playable_prompts().values("category__modality"))
        asks = overall if qualifying else overall & in_play
    else:
        asks = Q(battle__dimension__in=round_.dimensions.all())
        if qualifying:
            asks |= overall
        elif round_.overall_set_id:
            one = Prompt.objects.filter(prompt_set=round_.overall_set_id, status=Prompt.Status.APPROVED)
            asks |= overall & Q(battle__prompt__category__modality=one.values("category__modality")[:1])
    return GoldTask.objects.filter(
        asks,
        Exists(playable_outputs().filter(pk=OuterRef("battle__output_a"))),
        Exists(playable_outputs().filter(pk=OuterRef("battle__output_b"))),
        active=True,
        flagged=False,
        battle__prompt__status=Prompt.Status.APPROVED,
    )


def tasks_for_one_voter(round_: Round | None, most: int) -> int:
    """Where a vote reveals the authors, it uses up the other tasks that have one of its outputs."""
    tasks = servable_tasks(round_, qualifying=True)
    if round_ and round_.votes_in_secret:
        return tasks[:most].count()
    told: set[tuple[str, str]] = set()
    texts = (f"battle__{text}__fingerprint" for text in ("prompt", "output_a", "output_b"))
    for prompt, *outputs in tasks.order_by("id").values_list(*texts):
        if told.isdisjoint(shown := {(prompt, output) for output in outputs}):
            told |= shown
    return min(len(told) // 2, most)


def choose_gold_task(voter: Voter, round_: Round | None, *, qualifying: bool) -> GoldTask | None:
    if not _any_task():
        return None
    unmet = servable_tasks(round_, qualifying=qualifying).exclude(met_before(voter, "battle__"))
    return unmet.select_related("battle").order_by("?").first()


@compiled
def _any_task() -> QuerySet[GoldTask, int]:
    return GoldTask.objects.filter(active=True).values_list("pk", flat=True)[:1]
