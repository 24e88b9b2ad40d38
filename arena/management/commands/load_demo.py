from typing import Any

from django.conf import settings
from django.core.management import CommandError

from arena.demo.filling import SOURCE, fill_demo
from battles.management.base import ArenaCommand
from battles.models import Contestant, Prompt
from dumps.models import Source
from ratings.publishing import publish_if_due


class Command(ArenaCommand):
    help = "Fill an empty arena with invented models and simulated votes, and mark it as a demo for good."

    def handle(self, *args: Any, **options: Any) -> None:
        if not Source.objects.filter(name=SOURCE).exists():
            if Prompt.objects.exists() or Contestant.objects.exists():
                raise CommandError("This arena has data of its own. Point ARENA_DATA_DIR at a new folder.")
            settings.ARENA_DEMO_MARK.touch()
            settings.ARENA_DEMO = True
            fill_demo()
        publish_if_due()
