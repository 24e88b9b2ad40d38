"""The engine against a slow twin and against evalica, on arenas that Hypothesis makes up."""

import math
import random

import evalica
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from humaneval_ratings import likelihood
from tests.engine import twin
from tests.engine.arenas import Arena, simulated, style

ROUNDING = 0.00501
MIRRORED = {"model_a": "model_b", "model_b": "model_a"}

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
styles = st.builds(style, st.sampled_from([0, 1, 40, 900]), *[st.integers(0, 3)] * 3)
votes = st.fixed_dictionaries(
    {"winner": st.sampled_from(list(twin.SCORES)), "voter": st.sampled_from("uvw")},
    optional={"weight": st.sampled_from([0, 0.1, 0.2, 0.3, 0.25, 1])},
)


@st.composite
def arenas(draw, majorities=True):
    arena = Arena().battle("a", "b", draw(votes) | {"weight": 1})
    for _ in range(draw(st.integers(0, 14))):
        a, b = draw(
            st.lists(st.sampled_from(["a", "b", "C", "d", "é", "f"]), min_size=2, max_size=2, unique=True)
        )
        optional = {"prompt_id": st.sampled_from("pqr")} | (
            {"majority_of": st.integers(1, 3)} if majorities else {}
        )
        fields = draw(st.fixed_dictionaries({}, optional=optional))
        if draw(st.booleans()):
            fields |= {"style_a": draw(styles), "style_b": draw(styles)}
        arena.battle(a, b, *draw(st.lists(votes, max_size=4)), **fields)
    return arena


def assert_twin_agrees(arena, folder, **parameters):
    (board,) = arena.boards(folder, **parameters)
    expected, coefficients = twin.board(arena.battles, arena.votes, **parameters)
    assert {model.model for model in board.models} == set(expected)
    for model in board.models:
        facts = expected[model.model]
        for name in ("votes", "provisional", "connected", "separated"):
            assert getattr(model, name) == facts[name]
        for kind in ("raw", "style_controlled"):
            estimate = getattr(model, kind)
            assert (estimate and astuple(estimate)[:3]) == pytest.approx(facts.get(kind), abs=ROUNDING)
    found = board.style_coefficients
    assert (found and list(astuple(found))) == pytest.approx(coefficients, abs=ROUNDING / 100)


@pytest.mark.parametrize("resample", ["vote", "battle", "prompt", "voter"])
@seeded
@given(data=st.data(), seed=st.integers(0, 1000), min_votes=st.integers(0, 8))
def test_ratings_and_intervals_match_the_twin(tmp_path, resample, data, seed, min_votes):
    arena = data.draw(arenas(majorities=resample != "voter"))
    assert_twin_agrees(arena, tmp_path, seed=seed, bootstrap=6, resample=resample, min_votes=min_votes)


@pytest.mark.parametrize("resample", ["vote", "prompt"])
def test_a_board_of_many_chunks_and_batches_matches_the_twin(tmp_path, monkeypatch, resample):
    monkeypatch.setattr(likelihood, "CHUNK_ROWS", 97)
    assert_twin_agrees(simulated(1, battles=400), tmp_path, bootstrap=60, resample=resample)


@seeded
@given(arenas())
def test_rank_bands_follow_from_the_printed_bounds(tmp_path, arena):
    models = arena.models(tmp_path, min_votes=3).values()
    ranked = [model.raw for model in models if model.connected and not model.provisional]
    for model in models:
        own = model.raw
        band = (
            1 + sum(other.lower > own.upper for other in ranked),
            len(ranked) - sum(other.upper < own.lower for other in ranked),
        )
        assert (own.rank, own.rank_worst) == (
            band if model.connected and not model.provisional else (None, None)
        )


@seeded
@given(arenas(), st.sampled_from(["vote", "battle", "prompt"]), st.integers(0, 99))
def test_line_order_and_swapped_sides_change_nothing(tmp_path, arena, resample, seed):
    chance = random.Random(seed)
    swapped = {battle["battle_id"] for battle in arena.battles if chance.random() < 0.5}
    names = MIRRORED | {"style_a": "style_b", "style_b": "style_a"}
    other = Arena(
        [
            {names.get(k, k): v for k, v in b.items()} if b["battle_id"] in swapped else b
            for b in arena.battles
        ],
        [
            v | {"winner": MIRRORED.get(v["winner"], v["winner"])} if v["battle_id"] in swapped else v
            for v in arena.votes
        ],
    )
    chance.shuffle(other.battles)
    chance.shuffle(other.votes)
    assert other.boards(tmp_path, resample=resample) == arena.boards(tmp_path, resample=resample)


@seeded
@given(arenas(majorities=False))
def test_four_quarter_votes_rate_like_one_whole_vote(tmp_path, arena):
    quarters = [
        vote | {"vote_id": f"{vote['vote_id']}.{part}", "weight": vote.get("weight", 1) * 0.25}
        for vote in arena.votes
        for part in range(4)
    ]
    whole, split = (
        Arena(arena.battles, cast).models(tmp_path, min_votes=0) for cast in (arena.votes, quarters)
    )
    for name, model in whole.items():
        assert (split[name].raw.rating, split[name].votes) == (model.raw.rating, 4 * model.votes)


@pytest.mark.parametrize("seed", range(8))
def test_weights_and_ties_count_as_in_evalica(tmp_path, seed):
    arena = simulated(seed, models=3 + seed, battles=300)
    battles = {battle["battle_id"]: battle for battle in arena.battles}
    outcomes = {"model_a": evalica.Winner.X, "model_b": evalica.Winner.Y}
    scores = evalica.bradley_terry(
        [battles[vote["battle_id"]]["model_a"] for vote in arena.votes],
        [battles[vote["battle_id"]]["model_b"] for vote in arena.votes],
        [outcomes.get(vote["winner"], evalica.Winner.Draw) for vote in arena.votes],
        weights=[vote["weight"] for vote in arena.votes],
        tolerance=1e-12,
        limit=10_000,
    ).scores
    centre = np.log10(scores).mean()
    for name, model in arena.models(tmp_path, min_votes=0, bootstrap=1).items():
        # evalica has no ridge, which here is worth a few hundredths of a point.
        assert model.raw.rating == pytest.approx(1000 + 400 * (math.log10(scores[name]) - centre), abs=0.06)
