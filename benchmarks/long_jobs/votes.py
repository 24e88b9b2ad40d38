"""Jobs on rounds and their votes, and on imported history."""

import zlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.utils import timezone

from benchmarks.long_jobs.setting_up import Job, command, draft, judged_round, posting
from benchmarks.simulated_votes import Shape, write_simulated_dump

if TYPE_CHECKING:
    pass


def close(scale: float) -> Job:
    """One vote in twenty has the weight 0, and so loses its place."""
    from battles.models import Round
    from rounds.closing import finish_closing, stop_voting

    round_ = judged_round("to close", scale)
    stop_voting(round_)

    def run() -> None:
        finish_closing(Round.objects.get(pk=round_.pk), lambda vote: min(zlib.crc32(vote.encode()) % 20, 1))

    return Job(f"Closing a round of {round_.showings.count():,} votes", run)


def open_(scale: float) -> Job:
    draft("to open", scale)
    return Job(f"Opening a round of {100_000 * scale:,.0f} battles", command("round", "open", "to open"))


def read(scale: float) -> Job:
    from django.contrib.auth.models import User

    from voting.models import Voter
    from voting.rounds.readers import tell_reader

    round_ = judged_round("to read", scale)
    user = User.objects.create_user("organiser")
    Voter.objects.create(user=user)
    label = f"An organiser who votes reads {round_.battles.count():,} battles of a running round"
    return Job(label, partial(tell_reader, user, round_))


def agree(scale: float) -> Job:
    from django.contrib.auth.models import User

    round_ = judged_round("read before agreeing", scale)
    reader = User.objects.create_user("reader")
    round_.readers.add(reader)
    label = f"An organiser agrees to vote after reading {round_.battles.count():,} battles"
    return Job(label, posting(reader, "/vote/consent/", {"consent": "on"}))


def exclude(scale: float) -> Job:
    from voting.models import Voter
    from voting.rounds.places import vacate_places_of

    showings = judged_round("to exclude from", scale / 5).showings
    voters = Voter.objects.filter(pk__in=list(showings.values_list("voter", flat=True)[:100]))
    votes = showings.filter(voter__in=voters).count()
    return Job(f"Excluding voters with {votes:,} votes in a round", partial(vacate_places_of, voters))


def unanimous(scale: float) -> Job:
    from battles.models import Round
    from voting.gold.making import copy_unanimous_battles
    from voting.models import Vote

    round_ = judged_round("unanimous", scale)
    Vote.objects.filter(showing__round=round_).update(winner="model_a")
    Round.objects.filter(pk=round_.pk).update(state=Round.State.CLOSED, closed_at=timezone.now())
    return Job(f"Copying {round_.battles.count():,} unanimous battles", copy_unanimous_battles)


def import_(scale: float) -> Job:
    votes = int(1_000_000 * scale)
    return Job(f"Importing {votes:,} votes", command("import_dump", _history("history", votes)))


def replace(scale: float) -> Job:
    """The worst case: no battle or vote stays."""
    votes = int(200_000 * scale)
    command("import_dump", _history("to replace", votes))()
    run = command("import_dump", _history("others", votes, seed=2), "--source", "to replace", "--replace")
    return Job(f"Replacing {votes:,} imported votes", run)


def _history(name: str, votes: int, seed: int = 1) -> Path:
    folder = Path(settings.ARENA_DATA_DIR, name)
    write_simulated_dump(folder, Shape(votes, models=100), seed)
    return folder
