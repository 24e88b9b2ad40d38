"""Shares are measured on what the real chooser serves, to voters who are told the authors."""

import itertools
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from battles.models import Contestant, Output, PairingPriority, RecentPairing
from battles.pairing.drawing import NEW, Candidate, draw_match
from battles.pairing.records import RecentlyServed
from battles.pairing.shares import MEMORY, Limits, Shares
from humaneval_ratings.leaderboard import Board, Estimate, Inputs, Leaderboard, Parameters, RatedModel
from ratings.priorities import hand_over_priorities, priorities
from tests.support.builders import MODELS, Person, add_output, add_prompt, command, fill_pool
from voting import choosing
from voting.models import Eligibility, Showing, Side, Vote, Voter, Winner

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _seeded(monkeypatch):
    chance = random.Random(1)
    monkeypatch.setattr(choosing.secrets, "randbits", chance.getrandbits)
    monkeypatch.setattr(choosing.secrets, "randbelow", chance.randrange)


def rated(name, rating=1000, margin=10, votes=5000, **flags):
    flags = {"provisional": False, "connected": True, "separated": False} | flags
    estimate = Estimate(rating, rating - margin, rating + margin, 1, 1)
    return RatedModel(name, votes, raw=estimate, style_controlled=None, **flags)


def board(models, round=None, category="general"):
    return Board(round, category, None, "text", votes=1, style_coefficients=None, models=models)


def leaderboard(*boards):
    return Leaderboard(1, 1, Parameters(), Inputs("", ""), list(boards))


def fill(answers):
    """`answers` lists, for each prompt, the models that answered it."""
    models = {name: Contestant.objects.create(name=name) for name in sorted(set().union(*answers))}
    prompts = [add_prompt(f"Question {number}", token=f"{number:04}") for number in range(len(answers))]
    Output.objects.bulk_create(
        Output(prompt=prompt, contestant=models[name], turns=[name], html=[name], fingerprint=name)
        for prompt, names in zip(prompts, answers, strict=True)
        for name in sorted(names)
    )


def settle(names, step=10):
    hand_over_priorities(leaderboard(board([rated(name, 1000 + step * n) for n, name in enumerate(names)])))


def judge_next(voter):
    battle = choosing.choose_battle(voter)
    showing = voter.showings.create(
        battle=battle, prompt_id=battle.prompt_id, left=Side.A, told=True, state=Showing.State.VOTED
    )
    Vote.objects.create(
        showing=showing, winner=Winner.A, eligibility=Eligibility.ELIGIBLE, time_to_vote=timedelta(seconds=9)
    )
    return battle


def play(battles, each):
    """Voters follow one another, with `each` votes apiece. Returns the battles in order."""
    served = []
    for number in range(battles):
        if number % each == 0:
            voter = Voter.objects.create()
        served.append(judge_next(voter))
    return served


def authors(battles):
    name = dict(Output.objects.values_list("id", "contestant__name"))
    return [(name[battle.output_a_id], name[battle.output_b_id]) for battle in battles]


def counts(pairs):
    return Counter(itertools.chain(*pairs))


def busiest_hundred(pairs):
    return max(max(counts(pairs[start : start + 100]).values()) for start in range(len(pairs) - 99))


def old_models(number):
    return [f"old-{n}" for n in range(number)]


def test_floor_and_cap_hold_where_models_answered_only_some_prompts(settings):
    settings.ARENA_PAIRING_FLOOR = 0.5
    chance, old = random.Random(2), old_models(12)
    answers = [{"new", *chance.sample(old, 6)} for _ in range(40)]
    for names in answers[::5]:
        names.add("rare")
    fill(answers)
    # Far from the rest and certain of its place, nothing but the floor speaks for the rare model.
    hand_over_priorities(leaderboard(board([*map(rated, old), rated("rare", 400)])))
    pairs = authors(play(320, each=80))  # two laps each
    assert busiest_hundred(pairs) == 30
    assert counts(pairs)["new"] >= 0.27 * 320
    assert len(counts(pairs)) == 14
    assert min(counts(pairs).values()) >= 0.5 * 2 / 14 * 320


def test_prompts_that_need_a_model_at_its_cap_are_passed_over(settings):
    settings.ARENA_PAIRING_CAP = 0.25
    old = old_models(12)
    fill([{"baseline", old[n % 12]} if n % 3 else set(old) for n in range(30)])
    pairs = authors(play(140, each=20))
    assert counts(pairs[:20])["baseline"] <= 10  # until the other models have been seen, the cap is relaxed
    assert busiest_hundred(pairs[20:]) == 25


def test_the_cap_gives_way_rather_than_leave_a_voter_without_a_battle():
    fill([{"baseline", name} for name in old_models(30)])
    assert len({battle.prompt_id for battle in play(30, each=30)}) == 30
    assert choosing.choose_battle(Voter.objects.get()) is None


def test_a_newcomer_is_favoured_among_few_models_too():
    fill([{"new", *old_models(4)}] * 20)
    settle(old_models(4))
    assert 52 <= counts(authors(play(100, each=20)))["new"] <= 60  # an even share is 40


def test_a_model_is_new_from_its_first_output_and_its_battles_are_spread_out():
    old = old_models(20)
    fill([set(old)] * 10)
    settle(old)
    play(60, each=10)
    for output in Output.objects.filter(contestant__name="old-0"):
        add_output(output.prompt, "new", "Hello")
    pairs = authors(play(100, each=10))
    assert 25 <= counts(pairs)["new"] <= 30
    assert counts(pairs[:30])["new"] < 20


def test_models_whose_order_is_in_doubt_meet_most():
    old = old_models(10)
    fill([set(old)] * 10)
    hand_over_priorities(leaderboard(board([rated(name, 200 * (n // 2)) for n, name in enumerate(old)])))
    pairs = authors(play(100, each=10))
    assert sum(old.index(a) // 2 == old.index(b) // 2 for a, b in pairs) > 50  # 11 if drawn evenly


@pytest.mark.parametrize(("share", "fewest", "most"), [(0.1, 8, 14), (0, 0, 2)])
def test_battles_with_one_vote_are_repeated(settings, share, fewest, most):
    settings.ARENA_PAIRING_REPEATS = share
    fill([set(old_models(40))] * 10)
    served = play(100, each=10)
    assert fewest <= len(served) - len(set(served)) <= most


def test_a_process_knows_the_newest_pairings_however_many_it_missed():
    recently_served, chance = RecentlyServed(), random.Random(3)
    for missed in (3, 30, 1, 0, 23, 24, 600, 5, 22):
        RecentPairing.objects.bulk_create(
            RecentPairing(first=chance.randrange(3), second=3, repeat=False) for _ in range(missed)
        )
        stored = RecentPairing.objects.order_by("-id").values_list("first", "second", "repeat")[:MEMORY]
        assert [row[:3] for row in recently_served()] == list(stored)


def test_choosing_takes_as_many_queries_late_as_early(settings):
    settings.ARENA_PAIRING_REPEATS = 0
    fill([set(old_models(60))] * 5)
    voter = Voter.objects.create()
    judge_next(voter)
    laps = []
    for _ in range(14):
        with CaptureQueriesContext(connection) as queries:
            for _ in range(5):
                judge_next(voter)
        # Whether the battle already exists is chance, and costs one read.
        reads = [query["sql"] for query in queries if query["sql"].startswith("SELECT")]
        laps.append(sum(not sql.startswith('SELECT "battles_battle"."id"') for sql in reads))
    assert laps[-1] == laps[0]


@hypothesis_settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("xyz"), st.sampled_from([None, 1])), max_size=6),
    st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5))),
    st.lists(st.tuples(st.integers(0, 4), st.integers(5, 9), st.booleans()), max_size=40),
)
def test_a_pair_is_drawn_exactly_when_one_is_allowed(outputs, seen, recent):
    pairs = itertools.combinations(enumerate(outputs), 2)
    allowed = {(m, n) for (m, a), (n, b) in pairs if a[0] != b[0] and a[1] == b[1]} - seen
    shares = Shares(recent, range(len(outputs)), Limits())
    candidates = [Candidate(n, n, *output, NEW) for n, output in enumerate(outputs)]
    match = draw_match(candidates, seen, shares, random.Random(0))
    assert (match[0].output_id, match[1].output_id) in allowed if match else not allowed


def test_priority_falls_as_a_rating_firms_up():
    models = [
        rated("provisional", margin=0, provisional=True),
        rated("wide", margin=40),
        rated("contested", 1005),
        rated("alone", 1500),
        rated("unbeaten", 2400, separated=True),
        rated("apart", connected=False),
    ]
    found = priorities(leaderboard(board(models), board([rated("elsewhere")], round="a round")))
    weights = [found[model.model].weight for model in models[:4]]
    assert weights == sorted(set(weights), reverse=True)
    assert found["unbeaten"] == found["apart"] == NEW
    assert "elsewhere" not in found


def test_ratings_come_from_the_pooled_board():
    boards = board([rated("x", 900)]), board([rated("x", 1100)], category=None)
    assert priorities(leaderboard(*boards))["x"].rating == 1100


def test_publishing_replaces_the_priorities_and_forgets_old_pairings():
    fill_pool(prompts=2)
    add_output(add_prompt("Another"), "absent", "Hello")
    settle(["absent", "known to the board alone"])
    Person().vote(times=2)
    RecentPairing.objects.bulk_create(RecentPairing(first=n, second=0, repeat=False) for n in range(600))
    command("publish")
    assert set(PairingPriority.objects.values_list("contestant__name", flat=True)) == set(MODELS[:2])
    assert sorted(RecentPairing.objects.values_list("first", flat=True)) == list(range(600 - MEMORY, 600))
