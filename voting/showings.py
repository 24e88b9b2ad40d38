"""Putting a battle before a voter."""

import secrets

from django.db import transaction
from django.db.models import QuerySet

from battles.models import Output, Prompt
from voting.choosing import choose_battle
from voting.models import Showing, Side, Voter
from voting.voters import locked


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
    battle = choose_battle(voter)
    if battle is None:
        return None
    showing = voter.showings.create(
        battle=battle, prompt_id=battle.prompt_id, left=secrets.choice(Side.values)
    )
    return showings_with_texts(voter).get(pk=showing.pk)


def close(showing: Showing, state: Showing.State) -> bool:
    """False when another request closed the showing first."""
    closed = Showing.objects.filter(pk=showing.pk, state=Showing.State.OPEN).update(state=state)
    if closed:
        showing.state = state
    return bool(closed)


def _still_in_play(showing: Showing) -> bool:
    ready = all(output.status == Output.Status.READY for output in showing.outputs)
    return ready and showing.prompt.status == Prompt.Status.APPROVED
