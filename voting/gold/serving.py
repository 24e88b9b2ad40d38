"""Which gold task a voter can still be given."""

from django.db.models import Q, QuerySet

from battles.copies import Text
from battles.models import Prompt, Round
from battles.pool import approved_prompts, in_play, open_arena_prompts
from infra.statements import compiled
from voting.already_seen import met_before
from voting.models import GoldTask, Voter
from voting.rounds.runs import Run

_OVERALL = Q(battle__dimension=None)


def servable_tasks(round_: Round | None, *, qualifying: bool) -> QuerySet[GoldTask]:
    tasks = GoldTask.objects.filter(in_play(in_round=False, via="battle__"), active=True, flagged=False)
    if round_ is None:
        return tasks.filter(_fitting_the_open_arena(qualifying))
    return tasks.filter(_fitting(round_, qualifying))


def stalled_tasks() -> QuerySet[GoldTask]:
    """Switched on, and yet not served: a text is out of play, or one of the two models is retired."""
    return GoldTask.objects.filter(active=True, flagged=False).exclude(
        in_play(in_round=False, via="battle__")
    )


def _fitting_the_open_arena(qualifying: bool) -> Q:
    """A check among other battles must share their question and modality, or it would stand out."""
    if qualifying:
        return _OVERALL
    return _OVERALL & _in_a_modality_of(open_arena_prompts())


def _fitting(round_: Round, qualifying: bool) -> Q:
    its_dimensions = Q(battle__dimension__in=round_.dimensions.all())
    if qualifying:
        return its_dimensions | _OVERALL
    if round_.overall_set_id is None:
        return its_dimensions
    overall_prompts = approved_prompts().filter(prompt_set=round_.overall_set_id)
    return its_dimensions | (_OVERALL & _in_a_modality_of(overall_prompts))


def _in_a_modality_of(prompts: QuerySet[Prompt]) -> Q:
    return Q(battle__prompt__category__modality__in=prompts.values("category__modality"))


def tasks_for_one_voter(round_: Round | None, most: int) -> int:
    """Where a vote reveals the authors, it uses up the other tasks that have one of its texts."""
    tasks = servable_tasks(round_, qualifying=True)
    if round_ and round_.votes_in_secret:
        return tasks[:most].count()
    told: set[Text] = set()
    texts = (f"battle__{text}__fingerprint" for text in ("prompt", "output_a", "output_b"))
    for prompt, *outputs in tasks.order_by("id").values_list(*texts):
        shown = {Text(prompt, output) for output in outputs}
        if told.isdisjoint(shown):
            told |= shown
    return min(len(told) // 2, most)


def choose_gold_task(
    voter: Voter, round_: Round | None, *, qualifying: bool, run: Run | None = None
) -> GoldTask | None:
    """A check keeps to the voter's question, or it would stand out. A qualifying task does where it can."""
    if not _any_task():
        return None
    unmet = servable_tasks(round_, qualifying=qualifying).exclude(met_before(voter, "battle__"))
    shuffled = unmet.select_related("battle").order_by("?")
    if run is None:
        return shuffled.first()
    task = shuffled.filter(run.holds("battle__")).first()
    return shuffled.first() if task is None and qualifying else task


@compiled
def _any_task() -> QuerySet[GoldTask, int]:
    return GoldTask.objects.filter(active=True).values_list("pk", flat=True)[:1]
