"""A round's steps in seeded random orders, with the rules checked after each."""

import json
import os
import tempfile
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import hypothesis
import pytest
import time_machine
from django.contrib.auth.models import User
from django.db import transaction
from django.test import Client
from django.utils import timezone
from hypothesis import HealthCheck
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from battles.models import Contestant, Output, Prompt, Round
from battles.takedowns import take_down
from humaneval_ratings.compute import compute_files
from ratings.rating import site_parameters
from rounds.closing import stop_voting
from tests.support.builders import HTMX, MODELS, Page, command, download, dumped, fill_pool
from tests.support.round_rules import check_closed_rounds, check_places
from tests.support.rounds import start_round
from voting.models import Invitation, Participant, Ruling, Showing, Vote
from voting.quality import rulings
from voting.tasks import expire_showings

ANYONE = st.integers(0, 3)
CHOICES = st.sampled_from(["left", "right", "tie", "skip"])


class Guest:
    def __init__(self, invitation):
        self.client = Client()
        self.client.post(f"/join/{invitation.token}/", {"consent": "on"})
        self.voter = Participant.objects.latest("id").voter
        self.tabs = []  # every battle that they were sent, as any may still be open somewhere


class ARoundsLife(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.undo = ExitStack()
        self.undo.enter_context(transaction.atomic())
        self.undo.callback(transaction.set_rollback, True)
        self.folder = Path(self.undo.enter_context(tempfile.TemporaryDirectory()))
        self.clock = self.undo.enter_context(time_machine.travel(timezone.now()))
        self.stamps = {}
        self.erased = set()
        self.results = None

    def teardown(self):
        self.undo.close()

    @initialize(private=st.booleans(), reveal=st.sampled_from(["close", "vote"]))
    def open(self, private, reveal):
        fill_pool(prompts=2, models=3)
        Contestant.objects.filter(name=MODELS[0]).update(unreleased=private)
        self.admin = User.objects.create_superuser("admin")
        fields = {"models": MODELS[:3], "battles_per_model": 2, "private": private, "reveal": reveal}
        self.path = start_round(self.folder, **fields)
        self.invitation = Invitation.objects.create(name="crowd", round=self.round, places=9, quota=99)
        self.guests = [Guest(self.invitation) for _ in range(3)]
        for who in range(3):
            self.vote(who, "left")

    @property
    def round(self):
        return Round.objects.get()

    def guest(self, who):
        return self.guests[who % len(self.guests)]

    def sees(self, guest, response):
        page = Page(response)
        if not self.round.reveals_authors:
            assert not any(model in page.text for model in MODELS)
        assert not self.erased & set(page.replies)
        if page.action and page.action not in guest.tabs:
            guest.tabs.append(page.action)
        return page

    @precondition(lambda self: self.round.state == "open" and len(self.guests) < 4)
    @rule()
    def join(self):
        self.guests.append(Guest(self.invitation))

    @rule(who=ANYONE)
    def look(self, who):
        guest = self.guest(who)
        self.sees(guest, guest.client.get(self.path))

    @rule(who=ANYONE, choice=CHOICES)
    def vote(self, who, choice):
        self.look(who)
        self.answer_in_an_old_tab(who, 0, choice)

    @rule(who=ANYONE, age=st.integers(0, 2), choice=CHOICES)
    def answer_in_an_old_tab(self, who, age, choice):
        guest = self.guest(who)
        if age < len(guest.tabs):
            self.sees(guest, guest.client.post(guest.tabs[-1 - age], {"choice": choice}, headers=HTMX))

    @rule()
    def expire(self):
        self.clock.shift(timedelta(minutes=16))
        expire_showings()
        assert not Showing.objects.filter(place="held")

    @rule(who=ANYONE, kind=st.sampled_from([Ruling.Kind.EXCLUDED, None]))
    def exclude_or_clear(self, who, kind):
        rulings.rule([self.guest(who).voter.token], kind, "A reason", self.admin)

    @rule(table=st.sampled_from([Prompt, Output, Output]), number=st.integers(0, 5))
    def take_down(self, table, number):
        rows = list(table.objects.order_by("id"))
        row = rows[number % len(rows)]
        outputs = row.outputs.all() if table is Prompt else [row]
        self.erased |= {output.turns[0] for output in outputs if output.status != "taken_down"}
        take_down(row, self.admin, "Unlawful")

    @precondition(lambda self: len(self.guests) > 2)
    @rule(who=ANYONE)
    def delete_account(self, who):
        guest = self.guest(who)
        votes = Vote.objects.count()
        guest.client.post("/account/delete/", {"confirm": "on"})
        self.guests.remove(guest)
        assert Vote.objects.count() == votes and not User.objects.filter(pk=guest.voter.user_id)

    @rule()
    def publish(self):
        command("publish")
        self.check_dump()

    @precondition(lambda self: self.round.state == "open")
    @rule()
    def begin_to_close(self):
        stop_voting(self.round)

    @precondition(lambda self: self.round.state != "closed")
    @rule()
    def close(self):
        command("round", "close", "spring")
        assert not Showing.objects.filter(place="counted", voter__in=rulings.excluded_voters())
        self.check_dump()

    @precondition(lambda self: not self.round.is_public)
    @rule()
    def release(self):
        command("round", "release", "spring")
        self.check_dump()

    def check_dump(self):
        files = {name: download(name) for name in json.loads(download("manifest.json"))["files"]}
        everything = b"".join(files.values()).decode()
        assert not any(text in everything for text in self.erased)
        assert (MODELS[0] in everything) == self.round.is_public
        if not (self.round.is_public and self.round.state == "closed"):
            assert files["votes.jsonl"] == files["battles.jsonl"] == files["outputs.jsonl"] == b""
            return
        counted = Vote.objects.filter(showing__place="counted").values_list("token", flat=True)
        assert {vote["vote_id"] for vote in dumped("votes.jsonl")} == set(counted)
        assert self.results in (None, files["votes.jsonl"])
        self.results = files["votes.jsonl"]
        battles, votes, again = (self.folder / name for name in ("battles.jsonl", "votes.jsonl", "again"))
        battles.write_bytes(files[battles.name])
        votes.write_bytes(files[votes.name])
        compute_files(battles, votes, again, site_parameters())
        assert again.read_bytes() == Client().get("/api/v1/leaderboard/").content

    @invariant()
    def places_add_up(self):
        check_places()
        check_closed_rounds()

    @invariant()
    def the_excluded_fill_no_place_in_an_open_round(self):
        counted = Showing.objects.filter(place="counted", round__state="open")
        assert not counted.filter(voter__in=rulings.excluded_voters())

    @invariant()
    def a_vote_never_changes(self):
        stamps = {pk: tuple(rest) for pk, *rest in Vote.objects.values_list("id", "eligibility", "winner")}
        assert self.stamps.items() <= stamps.items()
        self.stamps = stamps

    @invariant()
    def no_vote_counts_on_an_output_whose_author_was_told_at_the_vote(self):
        if self.round.votes_in_secret:
            return
        told = set()
        for vote in Vote.objects.order_by("id").select_related("showing__battle"):
            battle = vote.showing.battle
            met = {(vote.showing.voter_id, output) for output in (battle.output_a_id, battle.output_b_id)}
            assert vote.eligibility != "eligible" or not met & told
            told |= met


@pytest.mark.django_db
@pytest.mark.one_database  # test_races.py has these steps on PostgreSQL
def test_the_rules_hold_after_every_step(settings):
    settings.ARENA_BOOTSTRAP = 20
    runs = int(os.environ.get("TEST_ROUND_LIVES", 12))
    how = hypothesis.settings(
        max_examples=runs,
        stateful_step_count=25,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(ARoundsLife, settings=how)
