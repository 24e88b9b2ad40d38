"""Reading this site's votes and skips for weighing."""

from battles.models import Battle, Output, Round
from voting.models import Eligibility, GoldTask, Showing, Vote, Voter
from voting.quality.collecting import Collector, Person
from voting.visibility import evidence_for

CHUNK = 5000
# Votes that do not count, but were cast as if they might, still say something about their voter.
TELLING = (Eligibility.ELIGIBLE, Eligibility.PROVISIONAL, Eligibility.NOT_QUALIFIED, Eligibility.GOLD)


def collect_site_votes(collector: Collector, round_: Round | None = None) -> None:
    """Without those of private rounds, but for `round_` itself."""
    _collect_battles(collector, round_)
    people = {
        pk: Person(token, joined_at.timestamp(), pk)
        for pk, token, joined_at in Voter.objects.values_list("pk", "token", "joined_at").iterator(CHUNK)
    }
    answers = dict(GoldTask.objects.filter(flagged=False).values_list("pk", "answer"))
    votes = Vote.objects.filter(evidence_for(round_, "showing__"), eligibility__in=TELLING).order_by("pk")
    showing = ("showing__voter", "showing__battle", "showing__left", "showing__gold_task")
    rows = votes.values_list("token", "winner", "eligibility", "time_to_vote", "cast_at", *showing)
    for token, winner, eligibility, taken, cast_at, voter, battle, left, task in rows.iterator(CHUNK):
        if task is not None and task not in answers:
            continue
        person = people[voter]
        if not collector.knows(person.token):
            collector.add_person(person)
        collector.add_vote(
            token,
            person.token,
            battle,
            winner,
            left,
            eligible=eligibility == Eligibility.ELIGIBLE,
            gold=None if task is None else (task, answers[task]),
            seconds=taken.total_seconds(),
            cast_at=cast_at.timestamp(),
        )
    skips = Showing.objects.filter(
        evidence_for(round_), state=Showing.State.SKIPPED, ad_hoc=False, gold_task=None
    )
    for voter, battle in skips.values_list("voter", "battle").iterator(CHUNK):
        collector.add_skip(people[voter].token, battle)


def _collect_battles(collector: Collector, round_: Round | None) -> None:
    outputs = {
        pk: (model, length or 0)
        for pk, model, length in Output.objects.values_list("pk", "contestant__name", "length").iterator(
            CHUNK
        )
    }
    question = ("round__name", "dimension__name", "prompt__category__modality")
    rows = Battle.objects.filter(evidence_for(round_)).values_list(
        "pk", "prompt", "output_a", "output_b", "prompt__category__name", *question
    )
    for pk, prompt, a, b, category, *asked in rows.order_by("pk").iterator(CHUNK):
        (model_a, length_a), (model_b, length_b) = outputs[a], outputs[b]
        collector.add_battle(pk, tuple(asked), category, prompt, model_a, model_b, min(length_a, length_b))
