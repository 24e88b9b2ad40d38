"""Choosing a voter's next battle in the open arena.

Each voter walks the prompts in a ring, ordered by their random tokens, from a random start. They meet every
prompt once before any comes again, and a step costs the same however many votes there are. The one
exception is a prompt that only a model at its cap could fill, which is passed over for that lap.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from battles.models import Battle, Output, Prompt
from battles.pairing.drawing import Candidate, Match, OutputIds, draw_match, draw_repeat
from battles.pairing.records import candidates_by_prompt, recently_served, serve
from battles.pairing.shares import Limits, Shares, chance_of_repeat
from battles.pool import playable_prompts
from infra.statements import compiled
from voting.already_seen import known_by_a_copy
from voting.models import Eligibility, Showing, Vote, Voter

LARGEST_STEP = 256
MOST_PASSED = 21  # three steps of the walk, after which the cap gives way
REPEATABLE = 32


@dataclass
class History:
    """One voter's past on one prompt, as output ids."""

    told: set[int] = field(default_factory=set)
    pairs: set[OutputIds] = field(default_factory=set)


Stop = tuple[str, int, bool]  # a prompt's token and id, and whether it has a duplicate


class Chosen(NamedTuple):
    prompt_id: int
    match: Match
    repeat: bool = False


def choose_battle(voter: Voter) -> Battle | None:
    chosen = choose_match(voter)
    return serve(chosen.prompt_id, chosen.match, repeat=chosen.repeat) if chosen else None


def choose_match(voter: Voter) -> Chosen | None:
    limits = Limits(settings.ARENA_PAIRING_CAP, settings.ARENA_PAIRING_FLOOR, settings.ARENA_PAIRING_REPEATS)
    recent, chance = recently_served(), Random(secrets.randbits(128))
    repeating = chance.random() < chance_of_repeat(recent, limits)
    over_cap: Chosen | None = None
    passed = 0
    for prompt_id, candidates, seen in _blind_candidates(voter):
        if len(candidates) > 1:
            shares = Shares(recent, (each.model for each in candidates), limits)
            if match := draw_match(candidates, seen, shares, chance):
                if repeating and (
                    again := draw_repeat(candidates, _voted_once(prompt_id), seen, shares, chance)
                ):
                    return Chosen(prompt_id, again, repeat=True)
                if all(shares.has_room(each.model) for each in match):
                    return Chosen(prompt_id, match)
                over_cap, repeating = over_cap or Chosen(prompt_id, match), False
        if over_cap and (passed := passed + 1) >= MOST_PASSED:
            break
    return over_cap


def _blind_candidates(voter: Voter) -> Iterator[tuple[int, list[Candidate], set[OutputIds]]]:
    """Each prompt in turn, with the outputs whose authors the voter was not told and the pairs they saw."""
    for stops in _walk_prompts(voter):
        prompt_ids = [prompt_id for _, prompt_id, _ in stops]
        candidates, histories = candidates_by_prompt(prompt_ids), _histories(voter, prompt_ids)
        if duplicated := [prompt_id for _, prompt_id, has_twin in stops if has_twin]:
            for prompt_id, output_id in _known_by_a_copy(voter.pk, duplicated):
                histories[prompt_id].told.add(output_id)
        for prompt_id in prompt_ids:
            history = histories[prompt_id]
            blind = [each for each in candidates[prompt_id] if each.output_id not in history.told]
            yield prompt_id, blind, history.pairs


def _voted_once(prompt_id: int) -> list[OutputIds]:
    """Those of the prompt's newest battles to which one more vote would give a measure of agreement."""
    return [(a, b) for a, b, one, another in _newest_battles(prompt_id) if one and not another]


@compiled
def _newest_battles(prompt_id: int) -> QuerySet[Battle, Any]:
    votes = Vote.objects.filter(showing__battle=OuterRef("pk"), eligibility=Eligibility.ELIGIBLE).values("pk")
    return (
        Battle.objects.filter(prompt=prompt_id, round=None, dimension=None)
        .annotate(one=Subquery(votes[:1]), another=Subquery(votes[1:2]))
        .order_by("-id")
        .values_list("output_a", "output_b", "one", "another")[:REPEATABLE]
    )


def _walk_prompts(voter: Voter) -> Iterator[list[Stop]]:
    """One lap of prompts, in growing steps, as the first prompt nearly always has a battle."""
    if found := _following_prompt(voter.pk):
        yield found
    start = found[0][0] if found else _walked(voter.pk).first() or _random_start()
    step = 4 if found else 1
    for after, up_to in ((start, None), ("", start)):
        while found := _prompts_after(after, up_to, step=step):
            yield found
            after, step = found[-1][0], min(step * 4, LARGEST_STEP)


def _random_start() -> str:
    tokens = playable_prompts().order_by("token").values_list("token", flat=True)
    return tokens[secrets.randbelow(tokens.count() or 1) :].first() or ""


def _walked(voter_id: int) -> QuerySet[Showing, str]:
    """The tokens of the prompts that the voter met in the ring, the last first."""
    walked = Showing.objects.filter(voter=voter_id, ad_hoc=False, gold_task=None, round=None)
    return walked.order_by("-id").values_list("prompt__token", flat=True)


@compiled
def _following_prompt(voter_id: int) -> QuerySet[Prompt, Stop]:
    following = playable_prompts().filter(token__gt=Subquery(_walked(voter_id)[:1]))
    return _stops(following)[:1]


@compiled
def _prompts_after(token: str, up_to: str | None, *, step: int) -> QuerySet[Prompt, Stop]:
    arc = playable_prompts() if up_to is None else playable_prompts().filter(token__lte=up_to)
    return _stops(arc.filter(token__gt=token))[:step]


def _stops(prompts: QuerySet[Prompt]) -> QuerySet[Prompt, Stop]:
    twins = Prompt.objects.filter(~Q(pk=OuterRef("pk")), fingerprint=OuterRef("fingerprint"))
    return prompts.annotate(has_twin=Exists(twins)).order_by("token").values_list("token", "id", "has_twin")


@compiled
def _known_by_a_copy(voter_id: int, prompt_ids: list[int]) -> QuerySet[Output, tuple[int, int]]:
    return known_by_a_copy(voter_id).filter(prompt__in=prompt_ids).values_list("prompt", "id")


def _histories(voter: Voter, prompt_ids: list[int]) -> dict[int, History]:
    histories: dict[int, History] = defaultdict(History)
    for prompt_id, told, a, b in _shown(voter.pk, prompt_ids):
        histories[prompt_id].pairs.add((a, b))
        if told:
            histories[prompt_id].told |= {a, b}
    return histories


@compiled
def _shown(voter_id: int, prompt_ids: list[int]) -> QuerySet[Showing, tuple[int, bool, int, int]]:
    showings = Showing.objects.filter(voter=voter_id, prompt__in=prompt_ids)
    return showings.values_list("prompt", "told", "battle__output_a", "battle__output_b")
