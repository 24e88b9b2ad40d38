"""What is in play: the prompts, outputs and battles that may be put to a vote."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from battles.copies import TEXT_OF_OUTPUT, Text
from battles.models import Battle, Contestant, Output, Prompt
from battles.models.staged import up_to_date
from infra.statements import compiled


def current_prompts() -> QuerySet[Prompt]:
    """The curated ones, in any state, without the versions that were replaced."""
    return up_to_date(Prompt.objects.filter(origin=Prompt.Origin.CURATED, replaced_at=None))


def approved_prompts() -> QuerySet[Prompt]:
    """The prompts in play, with those that were written for gold tasks."""
    return up_to_date(Prompt.objects.filter(status=Prompt.Status.APPROVED))


def playable_prompts() -> QuerySet[Prompt]:
    """Those that new battles are made on."""
    return approved_prompts().filter(origin=Prompt.Origin.CURATED)


def open_arena_prompts() -> QuerySet[Prompt]:
    return playable_prompts().filter(rounds_only=False)


def playable_outputs(*, in_round: bool = False) -> QuerySet[Output]:
    """A round's protocol fixes its models, so there a retired or unreleased model plays on."""
    ready = up_to_date(Output.objects.filter(status=Output.Status.READY))
    if in_round:
        return ready
    return ready.filter(contestant__retired_at=None, contestant__unreleased=False)


def in_play(*, in_round: bool, via: str = "") -> Q:
    """For a query on battles, or on a table from which `via` leads to one, as in "battle__"."""
    # As subqueries and not joins, so that the database walks a round's queue and stops at the first fit.
    outputs = playable_outputs(in_round=in_round)
    prompts = approved_prompts() if in_round else approved_prompts().filter(rounds_only=False)
    return Q(
        Exists(prompts.filter(pk=OuterRef(f"{via}prompt"))),
        Exists(outputs.filter(pk=OuterRef(f"{via}output_a"))),
        Exists(outputs.filter(pk=OuterRef(f"{via}output_b"))),
    )


def is_in_play(battle_id: int, *, in_round: bool) -> bool:
    return bool(_if_in_play(battle_id, in_round=in_round))


@compiled
def _if_in_play(battle_id: int, *, in_round: bool) -> QuerySet[Battle, int]:
    return Battle.objects.filter(in_play(in_round=in_round), pk=battle_id).values_list("pk", flat=True)


def record_entry(contestant_ids: Collection[int]) -> None:
    """Put models on the record, from their first battle on."""
    Contestant.objects.filter(pk__in=contestant_ids, entered_at=None).update(entered_at=timezone.now())


def votes_allowed_per_voter() -> int:
    """A vote reveals two texts, which that voter never meets again, so n texts allow n // 2 votes."""
    rivals: dict[tuple[int, int | None], set[Text]] = defaultdict(set)
    outputs = playable_outputs().filter(prompt__in=open_arena_prompts()).order_by("prompt")
    for prompt_id, settings_id, *text in outputs.values_list("prompt", "settings", *TEXT_OF_OUTPUT):
        rivals[prompt_id, settings_id].add(Text(*text))
    told: set[Text] = set()
    for texts in rivals.values():
        blind = sorted(texts - told)
        paired = len(blind) // 2 * 2
        told.update(blind[:paired])
    return len(told) // 2
