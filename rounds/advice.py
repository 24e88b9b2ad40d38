"""What a plan says beyond its blockers: the work, what it can find, and what could spoil it."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from battles.copies import Text, copies_of_prompts
from battles.models import Prompt, Round
from humaneval_ratings.compare.margins import FEWEST_PROMPTS
from humaneval_ratings.errors import InputError, quoted
from rounds.plan import Plan
from rounds.power import Design, detectable_lead
from rounds.publication import published_texts
from voting.models import Showing


def describe(plan: Plan) -> list[tuple[str, str]]:
    most = ", at most" if plan.round.stops_early else ""
    figures = [
        (f"Battles{most}", f"{plan.battles:,}"),
        (f"Votes{most}", f"{plan.votes:,}"),
        (f"Voter-hours, at {plan.seconds_per_vote:.0f} s a vote", f"{plan.voter_hours:,.1f}"),
        ("Fewest voters", f"{plan.fewest_voters:,}"),
        ("Expected 95% interval", f"±{plan.interval_points:.0f} points"),
    ]
    if not plan.blockers:
        lead = _least_lead(plan)
        found = f"a win rate of {0.5 + lead:.1%}" if lead else "none, with so few battles or prompts"
        figures.append(("Smallest difference that it can detect", found))
    if plan.round.first_round and not plan.blockers:
        figures.append(("Voters used up by earlier reveals", _used_up(plan)))
    return figures


def read_difference(typed: str) -> float:
    """How far a win rate such as 45% or 0.55 is from a half. Up to 25% it is that distance itself."""
    try:
        number = float(typed.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        number = math.nan
    share = number / 100 if "%" in typed or number >= 1 else number
    lead = abs(share - 0.5) if share > 0.25 else share
    if not 0.001 <= lead < 0.5:
        raise InputError(f"{quoted(typed)} is no difference to look for. Give a win rate, such as 55%.")
    return lead


def needed_for(plan: Plan, lead: float) -> str:
    """The same design, made larger or smaller."""
    designs = _designs(plan)
    if plan.blockers or not designs:
        return "The votes that a difference needs can be worked out once nothing blocks the round."
    # From a large copy of the design, as the allowance for few prompts fades.
    large = [replace(each, prompts=1000 * each.prompts, battles=1000 * each.battles) for each in designs]
    factor = 1000 * (max(detectable_lead(each) or 0.5 for each in large) / lead) ** 2
    prompts = min(min(each.prompts, each.battles) for each in designs)
    factor = max(factor + 3 / prompts, FEWEST_PROMPTS / prompts)
    votes, per_model = factor * plan.votes, factor * sum(part.target for part in plan.parts)
    hidden_by_margin = plan.round.stops_early and lead < plan.round.margin
    margin = f", and margin = {lead:.3g}, or it may be called equal" if hidden_by_margin else ""
    return (
        f"To find a win rate of {0.5 + lead:.1%} four times in five takes about "
        f"{math.ceil(votes):,} votes: battles_per_model = {math.ceil(per_model)}, "
        f"on {math.ceil(factor * prompts):,} prompts or more in each set{margin}."
    )


def warnings(plan: Plan) -> list[str]:
    if plan.blockers:
        return []
    found = []
    votes = min(part.target for part in plan.parts) * plan.round.votes_per_battle
    if votes < settings.ARENA_MIN_VOTES:
        whom = "no challenger" if plan.opponents else "no model"
        found.append(
            f"Warning: {whom} could be ranked. Each gets {votes:,} votes on a board, "
            f"and a rank takes {settings.ARENA_MIN_VOTES:,}."
        )
    if plan.round.first_round and (given_away := _given_away(plan)):
        found.append(
            f"Warning: published outputs give the newcomer away in {given_away:,} of "
            f"{plan.battles:,} battles. A voter who looks one answer up in a dump knows who wrote the other."
        )
    return found


def _designs(plan: Plan) -> list[Design]:
    round_ = plan.round
    return [
        Design(
            prompts=len(part.prompts),
            battles=part.target,
            votes_per_battle=round_.votes_per_battle,
            majority=round_.counting == Round.Counting.MAJORITY,
            rivals=0 if plan.opponents else len(plan.models) - 1,
            contests=len(plan.challengers) * len(plan.parts) if round_.stops_early else 0,
        )
        for part in plan.parts
    ]


def _least_lead(plan: Plan) -> float | None:
    """On the board that is worst off."""
    leads = [detectable_lead(design) for design in _designs(plan)]
    if plan.round.stops_early:  # a smaller one may be called equal first
        leads.append(plan.round.margin)
    return None if None in leads else max(lead for lead in leads if lead)


def _texts(plan: Plan) -> list[tuple[Text, Text]]:
    """Of each planned battle."""
    wording = dict(_prompts(plan).values_list("pk", "fingerprint"))
    texts = []
    for part in plan.parts:
        for prompt, *models in part.draws:
            a, b = (part.answers[prompt, model] for model in models)
            asked = wording[a.prompt_id]
            texts.append((Text(asked, a.fingerprint), Text(asked, b.fingerprint)))
    return texts


def _prompts(plan: Plan) -> QuerySet[Prompt]:
    return Prompt.objects.filter(prompt_set__in=[part.prompt_set for part in plan.parts])


def _used_up(plan: Plan) -> str:
    battles = _texts(plan)
    battles_with: dict[Text, list[int]] = defaultdict(list)
    for number, texts in enumerate(battles):
        for text in texts:
            battles_with[text].append(number)
    told = Showing.objects.filter(
        told=True, voter__user__isnull=False, prompt__in=copies_of_prompts(_prompts(plan).values("pk"))
    )
    texts_told = ("prompt__fingerprint", "battle__output_a__fingerprint", "battle__output_b__fingerprint")
    counts: Counter[bool] = Counter()
    rows = told.order_by("voter").values_list("voter", *texts_told).iterator(5000)
    for _, theirs in groupby(rows, key=itemgetter(0)):
        known = {Text(prompt, output) for _, prompt, *outputs in theirs for output in outputs}
        if barred := {number for text in known for number in battles_with.get(text, ())}:
            counts[len(barred) == len(battles)] += 1
    if not counts:
        return "0"
    return f"{counts.total():,} ({counts[True]:,} for all of its battles, {counts[False]:,} for some)"


def _given_away(plan: Plan) -> int:
    if settings.ARENA_WITHHOLD_TEXTS:
        return 0
    published = published_texts(_prompts(plan).values("pk"), timezone.now())
    return sum(not published.isdisjoint(texts) for texts in _texts(plan))
