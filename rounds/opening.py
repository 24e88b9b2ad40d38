"""Opening a round: its battles are made, and its protocol is frozen."""

import hashlib

from django.db import transaction
from django.utils import timezone

from battles.models import Battle, GenerationSettings, Round
from battles.pool import record_entry
from battles.visibility import own_rounds
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import encode_document
from humaneval_ratings.records import FORMAT
from infra.locks import transaction_lock
from rounds import protocol
from rounds.plan import Part, Plan
from rounds.sampling import shuffle_key


def hold_drafts() -> None:
    """Until this transaction ends, no one else changes a draft or a dimension, or opens a round."""
    transaction_lock("drafts", shared=False)


@transaction.atomic
def open_round(plan: Plan) -> None:
    """Freeze the protocol and make the battles, unless the draft is no longer what was planned."""
    round_ = plan.round
    if plan.blockers:
        raise InputError(" ".join([f"{round_} cannot open.", *plan.blockers]))
    hold_drafts()
    draft = own_rounds().filter(pk=round_.pk, state=Round.State.DRAFT)
    stored = draft.first()
    if stored is None:
        raise InputError(f"{round_} has been opened already.")
    if not plan.describes(stored):
        raise InputError(f"{round_} was changed just now, and is still a draft. See its new plan first.")
    frozen = encode_document(_protocol(plan))
    draft.update(state=Round.State.OPEN, opened_at=timezone.now(), protocol_bytes=frozen)
    Battle.objects.bulk_create(_battles(plan), batch_size=2000)
    if not round_.private:
        record_entry(list(round_.contestants.values_list("id", flat=True)))
    round_.refresh_from_db()


def _battles(plan: Plan) -> list[Battle]:
    """In the order in which they are served. Shuffled, a round that stops early is still balanced."""
    round_ = plan.round
    draws = [(part, draw) for part in plan.parts for draw in part.draws]
    draws.sort(key=lambda entry: shuffle_key(round_.seed, entry[0].name, *entry[1]))
    battles = []
    for part, (prompt, *models) in draws:
        a, b = sorted(part.answers[prompt, model] for model in models)
        battles.append(
            Battle(
                round_id=round_.pk,
                dimension_id=part.dimension.pk if part.dimension else None,
                prompt_id=a.prompt_id,
                output_a_id=a.output_id,
                output_b_id=b.output_id,
                free_places=round_.votes_per_battle,
            )
        )
    return battles


def _protocol(plan: Plan) -> protocol.Protocol:
    round_ = plan.round
    models = sorted(round_.contestants.all(), key=lambda each: each.name)
    return protocol.Protocol(
        format=FORMAT,
        round=round_.name,
        description=round_.description,
        opened=timezone.now().date(),
        models=[protocol.ProtocolModel(each.name, each.exceptions) for each in models],
        parts=[_part(part) for part in plan.parts],
        battles_per_model=round_.battles_per_model,
        votes_per_battle=round_.votes_per_battle,
        counting=round_.counting,
        qualification=round_.qualification,
        generation=_generation(round_.settings),
        seed=round_.seed,
        voters=round_.voters,
        reveal=round_.reveal,
    )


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
    )
