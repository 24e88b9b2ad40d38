"""An arena with something on every public page, and a visitor's way through it."""

from datetime import date
from urllib.parse import parse_qsl, urlsplit

from django.contrib.auth.models import User
from django.db.models import F

from battles.models import Contestant
from tests.engine.arenas import simulated
from tests.support.builders import Person, command, fill_pool
from tests.support.pages import publish
from tests.support.rounds import start_round
from tests.support.simulated_year import fill_year

NOT_PAGES = (".json", ".jsonl", ".gz", ".whl", ".txt", "format=csv")


def fill_public_pages(folder, settings):
    settings.ARENA_MIN_VOTES, settings.ARENA_BOOTSTRAP = 30, 40
    settings.ARENA_PROVISIONAL_HOURS = 1.5
    User.objects.create_superuser("operator")
    fill_year(models=5, nights=2, votes=1200, names=["<b>&x</b>"])
    simulated(1, models=3, battles=60, dimension="clarity").write(folder / "history")
    command("import_dump", folder / "history")
    fill_pool(prompts=3)
    path = start_round(folder, votes_per_battle=1)
    Person().vote(path=path)
    command("round", "close", "spring")
    Contestant.objects.update(input_price=F("pk"), output_price=0, size=10**9, release_date=date(2030, 3, 1))
    settings.ARENA_EXPLORE_IN_PLAY = True
    publish()


def kind_of(link):
    """What makes a page differ in its words. None for a file, another site, the API and the switch."""
    parts = urlsplit(link)
    if not link.startswith("/") or link.startswith("/api/") or any(each in link for each in NOT_PAGES):
        return None
    query = dict(parse_qsl(parts.query))
    if "lang" in query:
        return None
    return parts.path, query.get("round"), "snapshot" in query and parts.path == "/leaderboard/"
