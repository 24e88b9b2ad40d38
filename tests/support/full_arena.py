"""An arena with one of everything, so that every route has something to show or to keep back."""

import re
from contextlib import contextmanager

from allauth.account.models import EmailAddress
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib.auth.models import Group, Permission, User
from django.db import transaction
from django.test import Client
from django.utils import timezone

from battles import models as battles
from battles.media import media_output, store_media
from battles.tokens import TOKEN_LENGTH
from dumps.models import Dump
from ratings.models import OwnPage
from tests.support.builders import MODELS, Person, add_output, add_prompt, command, fill_pool, write_history
from tests.support.media import picture
from tests.support.private_round import PrivateRound
from tests.support.rounds import start_round
from voting import models as voting
from voting.roles import CURATORS, ORGANISERS

ROLES = ("visitor", "voter", "curator", "organiser", "admin")
# Staff with every right over battles and voting, except to change voters. The owner has a private round.
DEPUTIES = ("deputy", "owner")


class FullArena:
    """`names` fills the placeholders of a path. The showings and the question are the voter's."""

    def __init__(self, folder):
        self.people = {role: Person(role) for role in (*ROLES[1:], *DEPUTIES)}
        for role, person in self.people.items():
            person.user.is_staff, person.user.is_superuser = role != "voter", role == "admin"
            person.user.set_password("password")
            person.user.save()
            person.client.force_login(person.user)
        self._give_rights()
        self.names = {"model": MODELS[0], "user_pk": self.people["voter"].user.pk}
        self._client = Client(raise_request_exception=False)  # each new one would list the static files
        self._publish(folder)
        self._show_pictures()
        self.private = PrivateRound(folder, self.people["owner"].user)
        self._invite_a_crowd()
        self._ask()
        self._fill_the_other_tables()

    def _give_rights(self):
        self.people["curator"].user.groups.add(Group.objects.get(name=CURATORS))
        self.people["organiser"].user.groups.add(Group.objects.get(name=ORGANISERS))
        rights = Permission.objects.filter(content_type__app_label__in=["battles", "voting"])
        for role in DEPUTIES:
            self.people[role].user.user_permissions.set(rights.exclude(codename="change_voter"))

    def _publish(self, folder):
        fill_pool(prompts=4)
        voter = self.people["voter"]
        voter.vote(times=2)
        voting.Comment.objects.create(vote=voting.Vote.objects.first(), text="Clearer")
        self.names["battle"] = battles.Battle.objects.first().token
        start_round(folder, organisers=["organiser"])
        command("import_dump", write_history(folder / "history", [(*MODELS[:2], "tie")]))
        command("publish")
        round_ = battles.Round.objects.get(name="spring")
        self.names |= {"dump": Dump.objects.get().name, "round": round_.token, "round_pk": round_.pk}
        self.names["board"] = Client().get("/api/v1/boards/").json()["results"][0]["id"]

    def _show_pictures(self):
        battles.Category.objects.create(name="pictures", modality="image")
        attachment = store_media(picture(), "image", for_prompt=True).as_json()
        prompt = add_prompt("A square", "pictures", "pictures", attachment=attachment)
        for model, colour in zip(battles.Contestant.objects.all(), ("red", "blue"), strict=True):
            media_output(prompt, model, picture(colour)).save()
        showing = self._showing(prompt)
        self.names |= {"showing": showing.token, "picture_pk": prompt.pk, "picture": prompt.token}

    def _invite_a_crowd(self):
        self.crowd = voting.Invitation.objects.create(name="secret-crowd", shared_code="secret-payment")
        self.crowd.participants.create(voter=Person("crowd worker").voter, label="secret-id")
        self.names["invitation"] = self.crowd.token

    def _ask(self):
        voter = self.people["voter"]
        prompt = add_prompt("My own", origin="ad_hoc", prompt_set="own", author=voter.user)
        for model in MODELS[:2]:
            add_output(prompt, model, f"Said by number {MODELS.index(model)}")
        showing = self._showing(prompt, ad_hoc=True)
        question = voter.voter.questions.create(prompt=prompt, showing=showing, state="ready")
        voter.client.post(f"/vote/{showing.token}/", {"choice": "left"})
        self.names |= {"question": question.token, "judged": showing.token}

    def _showing(self, prompt, **fields):
        a, b = prompt.outputs.order_by("pk")
        battle = battles.Battle.objects.create(prompt=prompt, output_a=a, output_b=b)
        voter = self.people["voter"].voter
        return voter.showings.create(battle=battle, prompt=prompt, left="model_a", **fields)

    def _fill_the_other_tables(self):
        """These are the newest rows, which the table of rights is about."""
        prompt, settings = add_prompt("Unjudged", status="submitted"), battles.GenerationSettings.default()
        model = battles.Contestant.objects.create(name="newcomer")
        add_output(prompt, MODELS[0], "Not yet judged")
        OwnPage.objects.create(slug="about", language="en", title="About us")
        voting.ConsentText.objects.create(language="en", statement="I agree", replaced_at=timezone.now())
        battles.Tag.objects.create(name="tag")
        battles.Endpoint.objects.create(name="endpoint", base_url="http://127.0.0.1:1/v1")
        battles.GenerationJob.objects.create(settings=settings)
        battles.GenerationFailure.objects.create(prompt=prompt, contestant=model, settings=settings)
        battles.Translation.objects.create(prompt=prompt, language="de", turns=["Frage"])
        organiser = self.people["organiser"].user
        draft = battles.Round.objects.create(name="draft")
        draft.organisers.add(organiser)
        draft.dimensions.create(
            name="wit", criterion="Wittier?", prompt_set=prompt.prompt_set, made_by=organiser
        )
        draft.invitations.create(name="team").participants.create(voter=Person("colleague").voter)
        voting.Showing.objects.get(token=self.names["showing"]).reports.create(kind="leak")
        voting.GoldTask.objects.create(battle=battles.Battle.objects.first(), answer="tie", active=False)
        voting.Ruling.objects.create(token=self.people["voter"].voter.token, kind="trusted", reason="Known")
        voting.QualityPolicy.current().save()
        last_of_all = "z" * TOKEN_LENGTH  # its key is a random token
        voting.Assessment.objects.create(
            token=last_of_all, score=1, weight=1, votes=1, evidence=[], assessed_at=timezone.now()
        )
        command("token", "admin")
        user = User.objects.create_user("bystander")
        TOTP.activate(user, generate_totp_secret())
        EmailAddress.objects.create(user=user, email="bystander@example.org")
        SocialApp.objects.create(provider="none", name="app")
        SocialToken.objects.create(account=SocialAccount.objects.create(user=user, provider="none", uid="1"))

    def path(self, template, **names):
        return re.sub(r"\{(\w+)\}", lambda name: str((self.names | names)[name[1]]), template)

    @contextmanager
    def client(self, role, enforce_csrf_checks=False):
        """Whatever it does is undone."""
        client = self._client
        client.handler.enforce_csrf_checks = enforce_csrf_checks
        client.cookies.clear()
        if role != "visitor":
            client.cookies.load(self.people[role].client.cookies.output(attrs=[], header="", sep=";"))
        with transaction.atomic():
            yield client
            transaction.set_rollback(True)
