"""A private round with all that could leak from it. Every secret is a word that matches SECRET."""

import re

from django.utils import timezone

from battles import models as battles
from battles.media import media_output
from tests.support.builders import MODELS, Person, add_output, add_prompt
from tests.support.media import picture
from tests.support.rounds import start_round
from voting import models as voting
from voting.gold.making import GoldTexts, make_gold_task

SECRET = re.compile(r"secret-([a-z]+)")


class PrivateRound:
    """`rows` holds what only its owner may open, and `in_use` what others know and it refers to."""

    def __init__(self, folder, owner):
        self.endpoint = battles.Endpoint.objects.create(name="shared", base_url="http://127.0.0.1:1/v1")
        self.settings = battles.GenerationSettings.objects.create(name="shared")
        self.prompt = add_prompt("Known to curators", prompt_set="trial")
        self.rows = []
        self.in_use = [self.endpoint, self.settings, self.prompt, self.prompt.prompt_set]
        self._open(folder, owner)
        self._vote()
        self._fill_the_other_tables()

    def _open(self, folder, owner):
        self.model = battles.Contestant.objects.create(
            name="secret-model",
            maker="secret-maker",
            unreleased=True,
            endpoint=self.endpoint,
            api_name="secret-api",
        )
        self.output = add_output(self.prompt, self.model.name, "secret-answer")
        add_output(self.prompt, MODELS[0], "A known model's answer")
        self.prompt.outputs.update(settings=self.settings)
        self.voting_page = start_round(
            folder,
            name="secret-round",
            private=True,
            organisers=[owner.username],
            models=[MODELS[0], self.model.name],
            dimensions=[("secret-dimension", "trial")],
            settings="shared",
        )
        self.round = self.model.rounds.get()
        self.dimension = self.round.dimensions.get()
        self.rows += [self.model, self.output, self.round, self.dimension]

    def _vote(self):
        worker = Person("worker")
        invitation = self.round.invitations.create(name="secret-invitation", shared_code="secret-code")
        invitation.participants.create(voter=worker.voter, label="secret-worker")
        worker.vote(path=self.voting_page)
        showing = self.round.showings.get()
        assessment = voting.Assessment.objects.create(
            token=worker.voter.token,
            voter=worker.voter,
            score=0,
            weight=0,
            votes=1,
            concern="pulls for secret-model",
            evidence=[],
            assessed_at=timezone.now(),
        )
        about_output = showing.reports.create(kind="leak", output=self.output)
        about_prompt = showing.reports.create(kind="abuse", note="secret-note")
        self.rows += [invitation, assessment, about_output, about_prompt]

    def _fill_the_other_tables(self):
        job = battles.GenerationJob.objects.create(settings=self.settings, report="secret-model failed")
        job.contestants.add(self.model)
        failure = battles.GenerationFailure.objects.create(
            prompt=self.prompt, contestant=self.model, settings=self.settings
        )
        translation = self.dimension.translations.create(language="de", turns=["secret-translation"])
        texts = GoldTexts(["secret-task"], (["Right"], ["Wrong"]), "model_a", dimension=self.dimension)
        self.picture = media_output(
            add_prompt("A circle", "pictures", "trial pictures"), self.model, picture()
        )
        self.picture.status = battles.Output.Status.HELD
        self.picture.save()
        self.rows += [job, failure, translation, make_gold_task(texts), self.picture]
