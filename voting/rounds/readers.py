"""Whoever reads a running round's battles has been told their authors.

They get no more of that round's battles. The texts that they read follow them elsewhere, like any that were
revealed: each battle becomes a showing that told its authors, and that can take no vote.
"""

from django.contrib.auth.models import User
from django.db import transaction

from battles.models import Round
from voting.models import Showing, Side, Voter
from voting.rounds.places import Place, lock_battles
from voting.showings import ANSWERABLE, close, recheck_after_telling
from voting.voters import held, voter_of


@transaction.atomic
def tell_reader(user: User, round_: Round, battle_ids: list[int] | None = None) -> None:
    """Of these battles, or of all that have a counted vote by now."""
    round_.readers.add(user)
    if voter := voter_of(user.pk):
        _tell(voter, round_, battle_ids)


def tell_new_voter(instance: Voter, created: bool, **signal: object) -> None:
    """Runs when a voter is saved: they may have read a round before they agreed to vote."""
    if created and instance.user_id:
        for round_ in Round.objects.filter(readers=instance.user_id):
            _tell(instance, round_)


def _tell(voter: Voter, round_: Round, battle_ids: list[int] | None = None) -> None:
    with held(voter):
        theirs = round_.showings.filter(voter=voter)
        lock_battles(voter.showings.filter(place=Place.HELD).values_list("battle", flat=True))
        for showing in theirs.filter(state__in=ANSWERABLE):
            close(showing, Showing.State.WITHDRAWN)
        judged = round_.showings.filter(place=Place.COUNTED).values("battle")
        if battle_ids is not None:
            judged = judged.filter(battle__in=battle_ids)
        unshown = round_.battles.filter(pk__in=judged).exclude(pk__in=theirs.values("battle"))
        common = {"voter": voter, "round": round_, "left": Side.A, "state": Showing.State.WITHDRAWN}
        Showing.objects.bulk_create(
            (
                Showing(battle_id=pk, prompt_id=prompt, **common)
                for pk, prompt in unshown.values_list("pk", "prompt")
            ),
            batch_size=2000,
        )
        read = theirs.filter(battle__in=judged)
        read.update(told=True)
        recheck_after_telling(read)
