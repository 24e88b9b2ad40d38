"""Whether a voter can still judge a battle blind."""

from django.db.models import Exists, OuterRef, Q

from voting.models import Showing, Voter


def met_before(voter: Voter, via: str = "") -> Exists:
    """For a query on battles: they were shown this one, or told the author of one of its outputs.

    `via` leads from the queried table to its battle, as in "battle__".
    """
    told = _told_of(OuterRef(f"{via}output_a"), OuterRef(f"{via}output_b"))
    return Exists(
        voter.showings.filter(Q(battle=OuterRef(f"{via}pk")) | told, prompt=OuterRef(f"{via}prompt"))
    )


def is_blind(showing: Showing) -> bool:
    told = _told_of(showing.battle.output_a_id, showing.battle.output_b_id)
    others = Showing.objects.filter(told, voter=showing.voter_id, prompt=showing.prompt_id)
    return not others.exclude(pk=showing.pk).exists()


def _told_of(a: object, b: object) -> Q:
    shared = Q(battle__output_a=a) | Q(battle__output_a=b) | Q(battle__output_b=a) | Q(battle__output_b=b)
    return Q(shared, told=True)
