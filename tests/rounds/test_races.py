"""The steps of test_any_order.py at the same time. It is PostgreSQL that can interleave them."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection
from django.forms import model_to_dict
from django.test import Client
from django.utils import timezone

from battles.models import Output, Prompt, Round
from battles.takedowns import take_down
from tests.support.builders import HTMX, MODELS, Page, add_prompt, command, dumped, fill_pool
from tests.support.round_rules import check_closed_rounds, check_places
from tests.support.rounds import start_round, write_round
from tests.support.services import wait_for
from voting.invitations import carry_over
from voting.models import Invitation, Ruling, Showing, Vote, Voter
from voting.quality.rulings import rule
from voting.tasks import expire_showings

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*steps):
    """Raises what any of them raised. The test client does so for a 500."""
    start = threading.Barrier(len(steps))

    def run(step):
        try:
            start.wait()
            step()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(steps)) as threads:
        list(threads.map(run, steps))


@pytest.mark.parametrize("fields", [{"reveal": "vote"}, {"private": True}], ids=str)
def test_a_round_closes_whole_while_everything_else_goes_on(tmp_path, settings, fields):
    crowd = 24 if connection.vendor == "postgresql" else 4
    settings.ARENA_BOOTSTRAP = 20
    settings.ARENA_QUALITY_PIPELINE = "voting.quality.pipeline.leave_alone"
    fill_pool(prompts=20, models=4)
    path = start_round(tmp_path, models=MODELS, battles_per_model=60, votes_per_battle=5, **fields)
    invitation = Invitation.objects.create(name="crowd", round=Round.objects.get(), places=99, quota=999)
    admin = User.objects.create_superuser("admin")
    over = threading.Event()

    def voter(seed):
        chance = random.Random(seed)
        client = Client()
        if "is not open" in client.post(f"/join/{invitation.token}/", {"consent": "on"}).text:
            return
        while not over.is_set() and (action := Page(client.get(path)).action):
            choice = chance.choice(["left", "right", "tie", "skip"])
            Page(client.post(action, {"choice": choice, "ahead": "1"}, headers=HTMX))
        if seed % 4 == 0:
            assert client.post("/account/delete/", {"confirm": "on"}).status_code == 302

    def again_and_again(step):
        def repeat():
            while not over.wait(0.05):
                step()

        return repeat

    def expire():
        if held := Showing.objects.filter(place="held").order_by("?").first():
            Showing.objects.filter(pk=held.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
        expire_showings()

    def exclude_or_clear():
        for each in Voter.objects.order_by("id")[:2]:
            rule([each.token], random.choice([Ruling.Kind.EXCLUDED, None]), "A reason", admin)

    def after_votes(count, *steps):
        wait_for(lambda: over.is_set() or Vote.objects.count() >= count, "votes")
        for step in steps:
            step()

    def run_the_round():
        try:
            after_votes(crowd, lambda: take_down(Output.objects.earliest("id"), admin, "Unlawful"))
            after_votes(crowd * 3, lambda: command("round", "close", "spring"))
            if "private" in fields:
                command("round", "release", "spring")
        finally:
            over.set()

    at_once(
        *(partial(voter, seed) for seed in range(crowd)),
        again_and_again(expire),
        again_and_again(exclude_or_clear),
        lambda: after_votes(crowd, lambda: command("publish")),
        run_the_round,
    )
    check_places()
    check_closed_rounds()
    assert len(dumped("votes.jsonl")) == Showing.objects.filter(place="counted").count() > 0


@pytest.mark.parametrize("by", ["file", "admin"])
def test_a_draft_that_is_saved_while_it_opens_stays_open(tmp_path, admin_client, monkeypatch, by):
    fill_pool()
    command("round", "create", write_round(tmp_path))
    draft = Round.objects.get()
    opening = threading.Event()

    def slowly(round_):
        opening.set()
        time.sleep(0.5)
        carry_over(round_)

    def save():
        assert opening.wait(20)
        if by == "file":
            with pytest.raises(CommandError, match="which this cannot change"):
                command("round", "create", write_round(tmp_path, votes_per_battle=3))
        else:
            form = {name: value for name, value in model_to_dict(draft).items() if value is not None}
            form |= {"dimensions": [], "votes_per_battle": 3}
            form["contestants"] = [model.pk for model in draft.contestants.all()]
            assert admin_client.post(f"/admin/battles/round/{draft.pk}/change/", form).status_code == 302

    monkeypatch.setattr("rounds.opening.carry_over", slowly)  # in the transaction that opens it
    at_once(lambda: command("round", "open", "spring"), save)
    opened = Round.objects.get()
    assert (opened.state, opened.votes_per_battle, opened.dimensions.count()) == ("open", 2, 1)
    assert opened.protocol_bytes


def test_a_takedown_wins_over_a_curators_save_at_the_same_moment(admin_client, admin_user):
    for number in range(8):
        prompt = add_prompt(f"Unlawful {number}", status="draft")
        form = {"category": prompt.category_id, "prompt_set": prompt.prompt_set_id, "key": prompt.key}
        form |= {"turns": f"Unlawful {number}!", "status": "draft"}

        def take_it_down(prompt=prompt, delay=number / 400):
            time.sleep(delay)
            take_down(prompt, admin_user, "Unlawful")

        at_once(partial(admin_client.post, f"/admin/battles/prompt/{prompt.pk}/change/", form), take_it_down)
    assert "Unlawful" not in str(list(Prompt.objects.values()))
