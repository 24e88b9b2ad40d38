"""What must hold of rounds after any step, whatever came before it or at the same time."""

import json
from collections import Counter

from django.db.models import Count

from battles.models import Battle, Round
from voting.models import FrozenWeight, Showing, Vote


def check_places():
    for battle in Battle.objects.filter(round__isnull=False).select_related("round"):
        taken = battle.showings.filter(place__in=["held", "counted"]).count()
        assert taken + battle.free_places == battle.round.votes_per_battle
    assert not Showing.objects.filter(place="held").exclude(
        state="open", round__state__in=["open", "closing"]
    )
    assert not Showing.objects.filter(place="counted").exclude(vote__eligibility="eligible")
    assert set(Showing.objects.filter(state="voted")) == {vote.showing for vote in Vote.objects.all()}
    assert not Showing.objects.filter(state="open").values("voter").annotate(n=Count("id")).filter(n__gt=1)


def check_closed_rounds():
    for round_ in Round.objects.filter(state="closed"):
        counted = Vote.objects.filter(showing__round=round_, showing__place="counted")
        frozen = FrozenWeight.objects.filter(vote__showing__round=round_, weight__gt=0)
        assert set(counted) == {each.vote for each in frozen}
        closing = json.loads(bytes(round_.closing_bytes))
        by_battle = Counter(counted.values_list("showing__battle", flat=True))
        assert closing["votes_counted"] == by_battle.total()
        assert closing["complete"] == list(by_battle.values()).count(round_.votes_per_battle)
