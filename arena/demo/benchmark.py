"""The demo's closed round and its extension. They are opened and closed for real, on simulated votes."""

import math
import random
from datetime import timedelta

from arena.demo.exercises import KINDS, SKILLS, WORDS, Answer, answers_to, exercises
from battles.models import Category, Contestant, Prompt, PromptSet, Round, Tag
from rounds.closing import finish_closing, stop_voting
from rounds.files import DimensionEntry, RoundFile, save_draft
from rounds.opening import open_round
from rounds.plan import plan_round
from voting.models import Eligibility, Showing, Side, Vote, Voter, Winner

NAME = "Exercises (simulated)"
PROMPT_SET = "demo exercises"
CORRECTNESS, CLARITY = "Correctness", "Clarity"
RIGHT_RESULT, SHOWS_METHOD, SHORTER = "Right result", "Shows its method", "Shorter"
VOTERS = 30
VOTES_PER_BATTLE = 3
SLIPS = 0.08  # how often a simulated voter answers at random
GIVES_A_REASON = 0.6


def run_benchmark() -> None:
    """Its prompts are for rounds only, so that the explorer may show them."""
    chance = random.Random(2)
    answers = _add_exercises(chance)
    voters = Voter.objects.bulk_create(Voter() for _ in range(VOTERS))
    *first, newcomer = SKILLS
    per_opponent = 2 * len(KINDS) * len(WORDS)
    dimensions = [
        DimensionEntry(
            CORRECTNESS, "Which answer is correct?", PROMPT_SET, reasons=[RIGHT_RESULT, SHOWS_METHOD]
        ),
        DimensionEntry(
            CLARITY, "Which answer is easier to follow?", PROMPT_SET, reasons=[SHOWS_METHOD, SHORTER]
        ),
    ]
    description = "A program made these answers, and every vote is simulated."
    for given in (
        RoundFile(
            NAME,
            first,
            dimensions,
            description=description,
            battles_per_model=per_opponent * (len(first) - 1),
            votes_per_battle=VOTES_PER_BATTLE,
        ),
        RoundFile(
            f"{NAME} with {newcomer}",
            [newcomer],
            description=description,
            extends=NAME,
            battles_per_model=per_opponent * len(first),
        ),
    ):
        round_ = save_draft(given)
        open_round(plan_round(round_))
        _vote(round_, voters, answers, chance)
        stop_voting(round_)
        finish_closing(round_, lambda vote: 1.0)


def _add_exercises(chance: random.Random) -> dict[int, Answer]:
    """Returns the answers, by their outputs' ids."""
    prompt_set = PromptSet.objects.create(name=PROMPT_SET)
    contestants = Contestant.objects.in_bulk(SKILLS, field_name="name")
    answers = {}
    for tag_name, (category_name, _) in KINDS.items():
        tag = Tag.objects.create(name=tag_name)
        category, _ = Category.objects.get_or_create(name=category_name)
        for number, exercise in enumerate(exercises(tag_name, chance), start=1):
            prompt = tag.prompts.create(
                prompt_set=prompt_set,
                key=f"{tag_name} {number}",
                category=category,
                turns=[exercise.question],
                status=Prompt.Status.APPROVED,
                rounds_only=True,
            )
            for name, answer in answers_to(exercise, tag_name, chance).items():
                output = prompt.outputs.create(contestant=contestants[name], turns=[answer.text])
                answers[output.pk] = answer
    return answers


def _vote(round_: Round, voters: list[Voter], answers: dict[int, Answer], chance: random.Random) -> None:
    votes = []
    for battle in round_.battles.select_related("dimension").order_by("id"):
        judged = str(battle.dimension), answers[battle.output_a_id], answers[battle.output_b_id]
        for voter in chance.sample(voters, VOTES_PER_BATTLE):
            showing = Showing(
                voter=voter,
                battle=battle,
                prompt_id=battle.prompt_id,
                round=round_,
                left=chance.choice(Side.values),
                place=Showing.Place.COUNTED,
                state=Showing.State.VOTED,
                told=True,
            )
            winner = _choose(*judged, chance)
            reason = _reason(*judged, winner) if chance.random() < GIVES_A_REASON else None
            votes.append(
                Vote(
                    showing=showing,
                    winner=winner,
                    eligibility=Eligibility.ELIGIBLE,
                    time_to_vote=timedelta(seconds=chance.uniform(8, 40)),
                    reasons=[reason] if reason else None,
                )
            )
    Showing.objects.bulk_create([vote.showing for vote in votes], batch_size=500)
    Vote.objects.bulk_create(votes, batch_size=500)
    round_.battles.update(free_places=0)


def _choose(dimension: str, a: Answer, b: Answer, chance: random.Random) -> Winner:
    if chance.random() < SLIPS:
        return chance.choice([Winner.A, Winner.B, Winner.TIE])
    if dimension == CLARITY:
        odds = math.exp(a.clarity - b.clarity)
        return Winner.A if chance.random() < odds / (1 + odds) else Winner.B
    if a.is_right == b.is_right:
        return Winner.TIE if a.is_right else Winner.BOTH_BAD
    return Winner.A if a.is_right else Winner.B


def _reason(dimension: str, a: Answer, b: Answer, winner: Winner) -> str | None:
    if winner not in (Winner.A, Winner.B):
        return None
    chosen, other = (a, b) if winner == Winner.A else (b, a)
    if dimension == CORRECTNESS and chosen.is_right and not other.is_right:
        return RIGHT_RESULT
    if len(chosen.text) > len(other.text):
        return SHOWS_METHOD
    return SHORTER if dimension == CLARITY else None
