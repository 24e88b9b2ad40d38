"""Putting a battle before a voter."""

import secrets

from django.db import transaction
from django.db.models import QuerySet

from battles.models import Battle, Output, Prompt
from voting.choosing import choose_battle
from voting.gold.serving import choose_gold_task, servable_tasks
from voting.models import GoldTask, QualityPolicy, Showing, Side, Voter
from voting.voters import locked

_CHANCE = secrets.SystemRandom()


def showings_with_texts(voter: Voter) -> QuerySet[Showing]:
    return voter.showings.select_related("prompt", "battle__output_a", "battle__output_b")


@transaction.atomic
def current_showing(voter: Voter) -> Showing | None:
    """The voter's open showing, or a new one; None when nothing is left to judge."""
    voter = locked(voter)
    showing = showings_with_texts(voter).filter(state=Showing.State.OPEN, ad_hoc=False).first()
    if showing and _still_in_play(showing):
        return showing
    if showing:
        close(showing, Showing.State.WITHDRAWN)
    showing = _next_showing(voter)
    return showing and showings_with_texts(voter).get(pk=showing.pk)


def close(showing: Showing, state: Showing.State) -> bool:
    """False when another request closed the showing first."""
    closed = Showing.objects.filter(pk=showing.pk, state=Showing.State.OPEN).update(state=state)
    if closed:
        showing.state = state
    return bool(closed)


def _next_showing(voter: Voter) -> Showing | None:
    policy = QualityPolicy.current()
    qualifying = policy.qualification_required and voter.qualification == Voter.Qualification.PENDING
    if qualifying and (task := choose_gold_task(voter, servable_tasks())):
        return _show(voter, task.battle, task, qualifying=True)
    battle = choose_battle(voter)
    if battle is None:
        return None  # not even gold, which would be all that an exhausted pool has left
    check = _CHANCE.random() < policy.gold_rate
    task = choose_gold_task(voter, servable_tasks().filter(battle__dimension=None)) if check else None
    return _show(voter, task.battle if task else battle, task)


def _show(voter: Voter, battle: Battle, task: GoldTask | None = None, *, qualifying: bool = False) -> Showing:
    return voter.showings.create(
        battle=battle,
        prompt_id=battle.prompt_id,
        left=_CHANCE.choice(Side.values),
        gold_task=task,
        qualifying=qualifying,
    )


def _still_in_play(showing: Showing) -> bool:
    ready = all(output.status == Output.Status.READY for output in showing.outputs)
    return ready and showing.prompt.status == Prompt.Status.APPROVED
