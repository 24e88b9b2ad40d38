"""Whether a voter can still judge a battle blind."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from battles.models import Output
from voting.models import Showing, Voter


def met_before(voter: Voter, via: str = "") -> Q:
    """For a query on battles: they were shown this one, or told the author of one of its outputs.

    `via` leads from the queried table to its battle, as in "battle__".
    """
    told = _told_of(OuterRef(f"{via}output_a"), OuterRef(f"{via}output_b"))
    here = voter.showings.filter(Q(battle=OuterRef(f"{via}pk")) | told, prompt=OuterRef(f"{via}prompt"))
    copies = known_by_a_copy(voter.pk).filter(pk__in=[OuterRef(f"{via}output_a"), OuterRef(f"{via}output_b")])
    return Q(Exists(here)) | Q(Exists(copies))


def is_blind(showing: Showing) -> bool:
    outputs = showing.battle.output_a_id, showing.battle.output_b_id
    others = Showing.objects.filter(_told_of(*outputs), voter=showing.voter_id, prompt=showing.prompt_id)
    copies = known_by_a_copy(showing.voter_id).filter(pk__in=outputs)
    return not (others.exclude(pk=showing.pk).exists() or copies.exists())


def known_by_a_copy(voter_id: int) -> QuerySet[Output]:
    """Outputs whose author the voter was told on a duplicate of their prompt, as in another set."""
    itself = OuterRef("pk")
    told = Showing.objects.filter(_told_of(itself, itself), voter=voter_id, prompt=OuterRef("prompt"))
    copies = Output.objects.filter(
        ~Q(prompt__id=OuterRef("prompt")),
        Exists(told),
        prompt__fingerprint=OuterRef("prompt__fingerprint"),
        fingerprint=OuterRef("fingerprint"),
    )
    return Output.objects.filter(Exists(copies))


def _told_of(a: object, b: object) -> Q:
    shared = Q(battle__output_a=a) | Q(battle__output_a=b) | Q(battle__output_b=a) | Q(battle__output_b=b)
    return Q(shared, told=True)
