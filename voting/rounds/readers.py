"""Whoever reads a running round's battles has been told their authors.

They get no more of that round's battles. The texts that they read follow them elsewhere, like any that were
revealed: each battle becomes a showing that told its authors, and that can take no vote.
"""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef

from battles.models import Round
from infra.database import batches
from infra.turns import turn
from voting.models import Showing, Side, Voter
from voting.rounds.places import BATTLES_IN_A_TURN, Place, lock_battles
from voting.showings import ANSWERABLE, close, recheck_after_telling
from voting.voters import held, voter_of


def tell_reader(user: User, round_: Round, battle_ids: list[int] | None = None) -> None:
    """Of these battles, or of all that have a counted vote by now. Show them none before it returns."""
    round_.readers.add(user)
    if voter := voter_of(user.pk):
        _tell(voter, round_, battle_ids)


def tell_new_voter(instance: Voter, created: bool, **signal: object) -> None:
    """Runs when a voter is saved: they may have read a round before they agreed to vote."""
    if created and instance.user_id:
        for round_ in Round.objects.filter(readers=instance.user_id):
            _tell(instance, round_)


def tell_before_agreeing(user: User) -> None:
    """Call it ahead of a transaction that may make them a voter, in which `tell_new_voter` gets no turns.

    They are shown nothing until they agree, and every attempt at that first finishes the telling.
    """
    if not (rounds := list(Round.objects.filter(readers=user))):
        return
    waiting = Voter(user=user, joined_at=user.date_joined, must_consent=True)
    Voter.objects.bulk_create([waiting], ignore_conflicts=True)  # this sends no signal
    if voter := Voter.objects.filter(user=user, must_consent=True, agreements=None, votes_cast=0).first():
        for round_ in rounds:
            _tell(voter, round_)


def _tell(voter: Voter, round_: Round, battle_ids: list[int] | None = None) -> None:
    with held(voter):
        _lock_held_battles(voter)
        for showing in list(voter.showings.filter(state__in=ANSWERABLE)):
            if showing.round_id == round_.pk:
                close(showing, Showing.State.WITHDRAWN)
    counted = Showing.objects.filter(battle=OuterRef("pk"), place=Place.COUNTED)
    judged = round_.battles.filter(Exists(counted))
    if battle_ids is not None:
        judged = judged.filter(pk__in=battle_ids)
    for batch in batches(list(judged.values_list("pk", "prompt")), BATTLES_IN_A_TURN):
        with turn(), held(voter):
            _tell_battles(voter, round_, dict(batch))


def _tell_battles(voter: Voter, round_: Round, prompt_of_battle: dict[int, int]) -> None:
    _lock_held_battles(voter)
    read = voter.showings.filter(battle__in=prompt_of_battle)
    shown = set(read.values_list("battle", flat=True))
    common = {"voter": voter, "round": round_, "left": Side.A, "state": Showing.State.WITHDRAWN}
    Showing.objects.bulk_create(
        Showing(battle_id=pk, prompt_id=prompt, **common)
        for pk, prompt in prompt_of_battle.items()
        if pk not in shown
    )
    read.update(told=True)
    recheck_after_telling(read)


def _lock_held_battles(voter: Voter) -> None:
    holding = voter.showings.filter(state=Showing.State.OPEN, ad_hoc=False, place=Place.HELD)
    lock_battles(holding.values_list("battle", flat=True))
