"""The two shapes of an export, and how a judged battle becomes a row of each."""

from dataclasses import dataclass

from msgspec import Struct

from ..records import Battle, Labels, Media, Message, Output, Prompt

BETWEEN_TURNS = "\n\n---\n\n"


@dataclass(frozen=True)
class Judged:
    """`votes` and `weights` are for model_b, a tie and model_a. `outcome` is None until it has its votes."""

    battle: Battle
    prompt: Prompt | None
    output_a: Output | None
    output_b: Output | None
    votes: list[int]
    weights: list[float]
    outcome: str | None
    labels: Labels | None
    reasons: list[list[str]]  # likewise three: each reason as often as it was given


class LeftOutError(Exception):
    """A battle that makes no row. The text is the reason."""


class PreferenceRow(Struct):
    """`margin` is the chosen output's share of the votes' weight, less the rejected one's.

    `reasons` are those of the votes for the chosen one, each as often as it was given.
    """

    prompt: list[Message]
    chosen: list[Message]
    rejected: list[Message]
    battle_id: str
    prompt_id: str
    chosen_id: str
    rejected_id: str
    chosen_model: str
    rejected_model: str
    round: str | None
    category: str
    dimension: str | None
    margin: float
    votes: int
    prompt_key: str | None
    tags: list[str]
    reasons: list[str]


class BattleRow(Struct):
    """It has no `winner`: that column is for a judge to fill in. A text is null where the dump lacks it."""

    battle_id: str
    prompt_id: str | None
    round: str | None
    category: str
    dimension: str | None
    model_a: str
    model_b: str
    context: str | None
    prompt: str | None
    response_a: str | None
    response_b: str | None
    votes_a: int
    votes_b: int
    votes_tie: int
    weight_a: float
    weight_b: float
    weight_tie: float
    outcome: str | None
    prompt_key: str | None
    prompt_category: str | None
    tags: list[str]
    reasons_a: list[str]
    reasons_b: list[str]
    reasons_tie: list[str]
    attachment: Media | None
    media_a: Media | None
    media_b: Media | None


def preference_row(judged: Judged) -> PreferenceRow:
    battle, prompt = judged.battle, judged.prompt
    if judged.outcome is None:
        raise LeftOutError("too few votes")
    if judged.outcome == "tie":
        raise LeftOutError("a tie")
    if prompt is None or judged.output_a is None or judged.output_b is None:
        raise LeftOutError("texts that are not in the dump")
    chosen, rejected = judged.output_a, judged.output_b
    if judged.outcome == "model_b":
        chosen, rejected = rejected, chosen
    if prompt.attachment or chosen.media:
        raise LeftOutError("pictures, sound or video, which --as battles lists")
    if not len(prompt.turns) == len(chosen.turns) == len(rejected.turns) > 0:
        raise LeftOutError("outputs that are not a text for each turn")
    for_b, _, for_a = judged.weights
    return PreferenceRow(
        prompt=[*(prompt.context or ()), Message("user", prompt.turns[0])],
        chosen=_rest_of_the_chat(prompt, chosen),
        rejected=_rest_of_the_chat(prompt, rejected),
        battle_id=battle.battle_id,
        prompt_id=prompt.prompt_id,
        chosen_id=chosen.output_id,
        rejected_id=rejected.output_id,
        chosen_model=chosen.model,
        rejected_model=rejected.model,
        round=battle.round,
        category=prompt.category,
        dimension=battle.dimension,
        margin=round(abs(for_a - for_b) / sum(judged.weights), 4),
        votes=sum(judged.votes),
        prompt_key=prompt.key,
        tags=prompt.tags or [],
        reasons=judged.reasons[2 if judged.outcome == "model_a" else 0],
    )


def _rest_of_the_chat(prompt: Prompt, output: Output) -> list[Message]:
    """The two chats part at the first answer, so the later questions belong to each."""
    messages = [Message("assistant", output.turns[0])]
    for question, answer in zip(prompt.turns[1:], output.turns[1:], strict=True):
        messages += [Message("user", question), Message("assistant", answer)]
    return messages


def battle_row(judged: Judged) -> BattleRow:
    battle, prompt = judged.battle, judged.prompt
    earlier = [f"{message.role}: {message.content}" for message in (prompt.context or () if prompt else ())]
    return BattleRow(
        battle_id=battle.battle_id,
        prompt_id=battle.prompt_id,
        round=battle.round,
        category=battle.category,
        dimension=battle.dimension,
        model_a=battle.model_a,
        model_b=battle.model_b,
        context=BETWEEN_TURNS.join(earlier) or None,
        prompt=_joined(prompt),
        response_a=_joined(judged.output_a),
        response_b=_joined(judged.output_b),
        votes_a=judged.votes[2],
        votes_b=judged.votes[0],
        votes_tie=judged.votes[1],
        weight_a=judged.weights[2],
        weight_b=judged.weights[0],
        weight_tie=judged.weights[1],
        outcome=judged.outcome,
        prompt_key=prompt.key if prompt else None,
        prompt_category=judged.labels.category if judged.labels else None,
        tags=(judged.labels.tags if judged.labels else None) or [],
        reasons_a=judged.reasons[2],
        reasons_b=judged.reasons[0],
        reasons_tie=judged.reasons[1],
        attachment=prompt.attachment if prompt else None,
        media_a=judged.output_a.media if judged.output_a else None,
        media_b=judged.output_b.media if judged.output_b else None,
    )


def _joined(text: Prompt | Output | None) -> str | None:
    return BETWEEN_TURNS.join(text.turns) if text and text.turns else None
