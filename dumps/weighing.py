"""Weighing the site's votes, together with those of the sources that were imported to be reweighed."""

import math
from dataclasses import replace
from datetime import UTC, datetime, time

from django.db.models import F
from msgspec import json

from battles.models import Round
from dumps.models import ImportedVote, Source
from humaneval_ratings import records
from infra.database import consistent_cut
from voting.models import Showing, Vote
from voting.quality.applying import Weighing, apply_pipeline
from voting.quality.collecting import Collector, Person
from voting.quality.site_votes import collect_site_votes

CHUNK = 5000


def weigh_votes(round_: Round | None = None) -> Weighing:
    """Weigh the public votes as of now, and that round's if it is private. Nothing is written yet."""
    with consistent_cut():
        return weigh_in_cut(round_)


def weigh_in_cut(round_: Round | None = None) -> Weighing:
    """As `weigh_votes`, for a caller that is already inside a consistent cut."""
    collector = Collector()
    collect_site_votes(collector, round_)
    for source in Source.objects.filter(reweigh=True).order_by("pk"):
        _collect_source(collector, source)
    vacated = Vote.objects.filter(
        showing__round__state=Round.State.OPEN, showing__place=Showing.Place.VACATED
    )
    return replace(apply_pipeline(collector), vacated=frozenset(vacated.values_list("token", flat=True)))


def _collect_source(collector: Collector, source: Source) -> None:
    decoder = json.Decoder(records.Battle)
    # Negative keys keep these battles apart from the site's.
    for pk, record in source.battles.order_by("pk").values_list("pk", "record").iterator(CHUNK):
        battle = decoder.decode(record)
        question = (battle.round, battle.dimension, battle.modality or records.DEFAULT_MODALITY)
        collector.add_battle(
            -pk, question, battle.category, battle.prompt_id, battle.model_a, battle.model_b, 0
        )
    # A vote without a voter cannot be judged. Within a day, tokens give a random order, where the file's
    # order might be by battle and look like a change of habit.
    votes = ImportedVote.objects.filter(battle__source=source, weight__gt=0).exclude(voter="")
    rows = votes.order_by(F("date").asc(nulls_last=True), "token").values_list(
        "token", "voter", "battle__pk", "winner", "left", "date"
    )
    for token, voter, pk, winner, left, date in rows.iterator(CHUNK):
        if not collector.knows(voter):
            first_seen = datetime.combine(date, time(), UTC).timestamp() if date else math.nan
            collector.add_person(Person(voter, first_seen, source=source.name))
        collector.add_vote(token, voter, -pk, winner, left)
