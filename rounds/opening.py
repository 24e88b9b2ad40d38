"""Opening a round: its battles are made, and its protocol is frozen."""

import hashlib
from collections import Counter
from typing import NamedTuple

from django.conf import settings
from django.db import IntegrityError
from django.db.models import QuerySet
from django.utils import timezone

from battles.models import Battle, Contestant, GenerationSettings, Output, Round
from battles.models.staged import any_is_hidden
from battles.pool import record_entry
from battles.reasons import as_lines, listed_reasons
from battles.tokens import new_token
from battles.visibility import own_rounds
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import encode_document
from humaneval_ratings.records import FORMAT
from infra.database import batches, insert_rows
from infra.locks import job_lock, transaction_lock
from infra.turns import ROWS_IN_A_TURN, delete_in_turns, turn
from rounds import protocol
from rounds.plan import Part, Plan, seed_of
from rounds.sampling import Draw, seeded_order, shuffle_key
from voting.invitations import carry_over
from voting.why import offered_reasons

LOCK = "opening"


class _BattleRow(NamedTuple):
    token: str
    round: int
    dimension: int | None
    prompt: int
    output_a: int
    output_b: int
    free_places: int
    position: int | None
    passed_over: bool = False
    not_needed: bool = False


def hold_drafts() -> None:
    """Until this transaction ends, no one else changes a draft or a dimension, or opens a round."""
    transaction_lock("drafts", shared=False)


def open_round(plan: Plan) -> None:
    """Make the battles and freeze the protocol, unless the draft is no longer what was planned.

    The battles are written in turns while it is still a draft, and so are served and shown nowhere.
    """
    if plan.blockers:
        raise InputError(" ".join([f"{plan.round} cannot open.", *plan.blockers]))
    with job_lock(LOCK, wait=True):
        _remove_battles_of_drafts()
        _refuse_if_changed(plan)
        try:
            _write_battles(plan)
            _freeze(plan)
        except InputError:  # after any other failure the database may be gone, and a sweep clears up
            _remove_battles_of_drafts()
            raise


def clear_after_killed_openings() -> bool:
    """Whether there were any."""
    if not _battles_of_drafts().exists():
        return False
    with job_lock(LOCK, wait=False) as held:
        return held and _remove_battles_of_drafts()


def _remove_battles_of_drafts() -> bool:
    return delete_in_turns(_battles_of_drafts()) > 0


def _battles_of_drafts() -> QuerySet[Battle]:
    return Battle.objects.filter(round__in=_drafts())


def _drafts() -> QuerySet[Round]:
    return own_rounds().filter(state=Round.State.DRAFT)


def _refuse_if_changed(plan: Plan) -> None:
    stored = _drafts().filter(pk=plan.round.pk).first()
    if stored is None:
        raise InputError(f"{plan.round} has been opened already.")
    if not plan.describes(stored):
        raise InputError(f"{plan.round} was changed just now, and is still a draft. See its new plan first.")


def _write_battles(plan: Plan) -> None:
    gone = InputError(f"{plan.round} did not open, as it or something in its plan was deleted just now.")
    try:
        for batch in batches(_battles(plan), ROWS_IN_A_TURN):
            outputs = {pk for battle in batch for pk in (battle.output_a, battle.output_b)}
            with turn():
                if any_is_hidden(Output, outputs):  # the database would take them until they are erased
                    raise gone
                insert_rows(Battle, _BattleRow._fields, batch)
    except IntegrityError as error:
        raise gone from error


def _freeze(plan: Plan) -> None:
    round_ = plan.round
    parts = [_part(part) for part in plan.parts]
    with turn():
        hold_drafts()
        _refuse_if_changed(plan)
        frozen = encode_document(_protocol(plan, parts))
        reasons = round_.reasons or as_lines(settings.ARENA_REASONS)  # the setting may change later
        draft = _drafts().filter(pk=round_.pk)
        draft.update(state=Round.State.OPEN, opened_at=timezone.now(), protocol_bytes=frozen, reasons=reasons)
        if not round_.private:
            record_entry(list(round_.contestants.values_list("id", flat=True)))
        round_.refresh_from_db()
        carry_over(round_)


def _battles(plan: Plan) -> list[_BattleRow]:
    """In the order in which they are served. Shuffled, a round that stops early is still balanced."""
    round_ = plan.round
    draws = [(part, draw) for part in plan.parts for draw in part.draws]
    draws.sort(key=lambda entry: shuffle_key(round_.seed, entry[0].name, *entry[1]))
    positions = _positions(plan) if round_.stops_early else {}
    draws.sort(key=lambda entry: positions.get((entry[0].name, entry[1]), 0))
    battles = []
    for part, draw in draws:
        prompt, *models = draw
        a, b = sorted(part.answers[prompt, model] for model in models)
        battles.append(
            _BattleRow(
                token=new_token(),
                round=round_.pk,
                dimension=part.dimension.pk if part.dimension else None,
                prompt=a.prompt_id,
                output_a=a.output_id,
                output_b=b.output_id,
                free_places=round_.votes_per_battle,
                position=positions.get((part.name, draw)),
            )
        )
    return battles


def _positions(plan: Plan) -> dict[tuple[str, Draw], int]:
    """Each challenger's battles in a dimension, numbered from 1 in the seeded order of their prompts."""
    positions = {}
    for part in plan.parts:
        order = {
            key: place for place, key in enumerate(seeded_order(part.prompts, seed_of(plan.round, part)))
        }
        numbered: Counter[tuple[str, str]] = Counter()
        for draw in sorted(part.draws, key=lambda draw: order[draw.prompt]):
            numbered[draw.a, draw.b] += 1
            positions[part.name, draw] = numbered[draw.a, draw.b]
    return positions


def _protocol(plan: Plan, parts: list[protocol.ProtocolPart]) -> protocol.Protocol:
    round_ = plan.round
    frozen = protocol.Protocol(
        format=FORMAT,
        round=round_.name,
        description=round_.description,
        opened=timezone.now().date(),
        models=_models(plan.models),
        parts=parts,
        battles_per_model=round_.battles_per_model,
        votes_per_battle=round_.votes_per_battle,
        counting=round_.counting,
        qualification=round_.qualification,
        generation=_generation(round_.settings),
        seed=round_.seed,
        voters=round_.voters,
        reveal=round_.reveal,
        baseline=round_.baseline.name if round_.baseline else None,
        close=Round.Close.WHEN_DONE.value if round_.closes_when_done else None,
        close_at=round_.close_at,
        ask_why=round_.ask_why,
        reasons=offered_reasons(round_, None),
    )
    if round_.first_round:
        frozen.extends = round_.first_round.name
        frozen.opponents = _models(plan.opponents)
    if round_.stops_early:
        frozen.stop = round_.stop
        frozen.margin = round_.margin
        frozen.contests = len(plan.challengers) * len(plan.parts)
    return frozen


def _models(names: list[str]) -> list[protocol.ProtocolModel]:
    models = sorted(Contestant.objects.filter(name__in=names), key=lambda each: each.name)
    return [protocol.ProtocolModel(each.name, each.exceptions) for each in models]


def _generation(asked: GenerationSettings | None) -> protocol.ProtocolSettings | None:
    if asked is None:
        return None
    return protocol.ProtocolSettings(
        asked.system_prompt, asked.temperature, asked.max_tokens, asked.image_size
    )


def _part(part: Part) -> protocol.ProtocolPart:
    listing = "".join("\t".join(draw) + "\n" for draw in sorted(part.draws))
    return protocol.ProtocolPart(
        dimension=part.dimension.name if part.dimension else None,
        criterion=part.dimension.criterion if part.dimension else None,
        category=part.category,
        modality=part.modality,
        prompt_set=part.prompt_set.name,
        prompts=len(part.prompts),
        battles_per_model=part.target,
        battles=len(part.draws),
        battles_sha256=hashlib.sha256(listing.encode()).hexdigest(),
        guidance=(part.dimension and part.dimension.guidance) or None,
        examples=part.dimension.listed_examples if part.dimension else [],
        hide_prompt=bool(part.dimension and part.dimension.hide_prompt),
        reasons=listed_reasons(part.dimension.reasons) if part.dimension and part.dimension.reasons else None,
    )
