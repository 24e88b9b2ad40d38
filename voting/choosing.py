"""Choosing a voter's next battle in the open arena.

Each voter walks the prompts in a ring, ordered by their random tokens, from a random start. They meet every
prompt once before any comes again, and a step costs the same however many votes there are. The one
exception is a prompt that only a model at its cap could fill, which is passed over for that lap.
"""

import secrets
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet, Subquery

from battles.models import Battle, Prompt
from battles.pairing.drawing import Candidate, Match, OutputIds, draw_match, draw_repeat
from battles.pairing.records import candidates_by_prompt, recently_served, serve
from battles.pairing.shares import Limits, Shares, chance_of_repeat
from battles.pool import open_arena_prompts
from battles.pool_changes import Changes
from infra.statements import compiled
from voting.already_seen import seen_on
from voting.models import Eligibility, Showing, Vote, Voter
from voting.nothing_left import search_what_is_left

STEP_GROWTH = 4
LARGEST_STEP = 256
MOST_PASSED = 21  # three steps of the walk, after which the cap gives way
REPEATABLE = 32


class Stop(NamedTuple):
    """A prompt on the ring."""

    token: str
    id: int
    fingerprint: str


class Chosen(NamedTuple):
    prompt_id: int
    match: Match
    repeat: bool = False


def choose_battle(voter: Voter) -> Battle | None:
    chosen = choose_match(voter)
    if chosen is None:
        return None
    return serve(chosen.prompt_id, chosen.match, repeat=chosen.repeat)


def choose_match(voter: Voter) -> Chosen | None:
    return search_what_is_left(voter, None, partial(_first_match, voter))


def _first_match(voter: Voter, changes: Changes | None) -> Chosen | None:
    """The first match on the voter's walk that is within the cap or, failing that, the first of all."""
    limits = Limits(settings.ARENA_PAIRING_CAP, settings.ARENA_PAIRING_FLOOR, settings.ARENA_PAIRING_REPEATS)
    recent = recently_served()
    chance = Random(secrets.randbits(128))
    wants_repeat = chance.random() < chance_of_repeat(recent, limits)
    over_cap: Chosen | None = None
    passed = 0
    walk = _walk_prompts(voter) if changes is None else _walk_among(voter, changes.prompts)
    for prompt_id, candidates, seen_pairs in _blind_candidates(voter, walk):
        if over_cap:
            passed += 1
        if passed >= MOST_PASSED:
            break
        if len(candidates) < 2:
            continue
        shares = Shares(recent, (each.model for each in candidates), limits)
        match = draw_match(candidates, seen_pairs, shares, chance)
        if match is None:
            continue
        if wants_repeat and not over_cap:
            repeat = draw_repeat(candidates, _voted_once(prompt_id), seen_pairs, shares, chance)
            if repeat:
                return Chosen(prompt_id, repeat, repeat=True)
        if all(shares.has_room(each.model) for each in match):
            return Chosen(prompt_id, match)
        over_cap = over_cap or Chosen(prompt_id, match)
    return over_cap


def _blind_candidates(
    voter: Voter, walk: Iterator[list[Stop]]
) -> Iterator[tuple[int, list[Candidate], set[OutputIds]]]:
    """Each prompt in turn, with the outputs whose authors the voter was not told and the pairs they saw."""
    for stops in walk:
        candidates = candidates_by_prompt([stop.id for stop in stops])
        seen_by_prompt = seen_on(voter.pk, [stop.fingerprint for stop in stops])
        for stop in stops:
            seen = seen_by_prompt[stop.fingerprint]
            blind = [each for each in candidates[stop.id] if each.fingerprint not in seen.told]
            yield stop.id, blind, seen.pairs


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
    step = 1
    if following := _following_prompt(voter.pk):
        first = Stop(*following[0])
        yield [first]
        start = first.token
        step = STEP_GROWTH
    else:
        start = _walked(voter.pk).first() or _random_start()
    to_the_end = (start, None)
    back_to_the_start = ("", start)
    for after, up_to in (to_the_end, back_to_the_start):
        while rows := _prompts_after(after, up_to, step=step):
            stops = [Stop(*row) for row in rows]
            yield stops
            after = stops[-1].token
            step = min(step * STEP_GROWTH, LARGEST_STEP)


def _walk_among(voter: Voter, prompt_ids: set[int]) -> Iterator[list[Stop]]:
    """The same lap, with stops at these prompts only."""
    # In a subquery, as SQLite would go through all that are in play to find these few.
    in_play = Exists(open_arena_prompts().filter(pk=OuterRef("pk")))
    stops = [
        Stop(*row) for row in Prompt.objects.filter(in_play, pk__in=prompt_ids).values_list(*Stop._fields)
    ]
    if not stops:
        return
    start = _walked(voter.pk).first() or secrets.choice(stops).token
    stops.sort(key=lambda stop: (stop.token <= start, stop.token))
    step = 1
    while stops:
        yield stops[:step]
        stops = stops[step:]
        step = min(step * STEP_GROWTH, LARGEST_STEP)


def _random_start() -> str:
    tokens = open_arena_prompts().order_by("token").values_list("token", flat=True)
    position = secrets.randbelow(tokens.count() or 1)
    return tokens[position:].first() or ""


def _walked(voter_id: int) -> QuerySet[Showing, str]:
    """The tokens of the prompts that the voter met in the ring, the last first."""
    walked = Showing.objects.filter(voter=voter_id, ad_hoc=False, gold_task=None, round=None)
    return walked.order_by("-id").values_list("prompt__token", flat=True)


@compiled
def _following_prompt(voter_id: int) -> QuerySet[Prompt, Any]:
    last_met = Subquery(_walked(voter_id)[:1])
    return _ring().filter(token__gt=last_met)[:1]


@compiled
def _prompts_after(token: str, up_to: str | None, *, step: int) -> QuerySet[Prompt, Any]:
    arc = _ring().filter(token__gt=token)
    if up_to is not None:
        arc = arc.filter(token__lte=up_to)
    return arc[:step]


def _ring() -> QuerySet[Prompt, Any]:
    return open_arena_prompts().order_by("token").values_list(*Stop._fields)
