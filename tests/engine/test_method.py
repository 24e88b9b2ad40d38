"""The method's rules, each on the smallest arena that shows it."""

import math

import numpy as np
import pytest
from msgspec.structs import astuple

from humaneval_ratings import fit
from humaneval_ratings.errors import ConvergenceError, InputError
from humaneval_ratings.resampling import _draw_counts
from tests.engine.arenas import Arena, simulated, style


def test_three_wins_in_four_are_191_points(tmp_path):
    models = Arena().record("a", "b", 300, 100).models(tmp_path)
    assert models["a"].raw.rating == pytest.approx(1000 + 200 * math.log10(3), abs=0.01)
    assert (models["a"].raw.rank, models["a"].raw.rank_worst, models["b"].raw.rank) == (1, 1, 2)
    assert models["a"].style_controlled is None


def test_only_wins_give_a_finite_rating_marked_as_separated(tmp_path):
    models = Arena().record("a", "b", 50, 0).record("b", "c", 5, 5).models(tmp_path)
    assert [model.separated for model in models.values()] == [True, False, False]
    assert 1500 < models["a"].raw.rating < 3000


def test_a_long_chain_of_unbeaten_models_converges(tmp_path):
    arena = Arena()
    for number in range(60):
        arena.record(
            f"m{number:02}", f"m{number + 1:02}", 20, 0, style_a=style(900, 5), style_b=style(number)
        )
    assert list(arena.models(tmp_path)) == [f"m{number:02}" for number in range(61)]


def test_only_ties_put_everyone_at_1000(tmp_path):
    arena = Arena().record("b", "a", 0, 0, 5).battle("b", "c", "both_bad", "both_bad")
    models = arena.models(tmp_path, min_votes=1)
    assert list(models) == ["a", "b", "c"]
    assert {astuple(model.raw) for model in models.values()} == {(1000, 1000, 1000, 1, 3)}


def test_one_vote_rates_both_models_and_ranks_neither(tmp_path):
    models = Arena().battle("a", "b", "model_b").models(tmp_path)
    assert list(models) == ["b", "a"]
    assert models["a"].raw.rating + models["b"].raw.rating == pytest.approx(2000)
    assert all(model.provisional and model.separated and model.raw.rank is None for model in models.values())


def test_empty_files_give_no_boards(tmp_path):
    assert Arena().boards(tmp_path) == []


def test_a_board_without_counted_votes_is_empty(tmp_path):
    (board,) = Arena().battle("a", "b").battle("a", "c", {"winner": "tie", "weight": 0}).boards(tmp_path)
    assert (board.votes, board.models, board.style_coefficients) == (0, [], None)


def test_an_island_is_anchored_by_itself_and_unranked(tmp_path):
    arena = Arena().record("x", "y", 6, 4).record("y", "z", 6, 4).record("a", "b", 30, 10)
    models = arena.models(tmp_path, min_votes=1)
    assert {name for name, model in models.items() if not model.connected} == {"a", "b"}
    assert {name for name, model in models.items() if model.raw.rank is None} == {"a", "b"}
    assert models["a"].raw.rating + models["b"].raw.rating == pytest.approx(2000)
    assert models["y"].raw.rating == 1000


def test_only_established_models_set_the_anchor(tmp_path):
    arena = Arena().record("a", "b", 60, 40).record("new", "a", 9, 1)
    models = arena.models(tmp_path)
    assert models["a"].raw.rating + models["b"].raw.rating == pytest.approx(2000)
    assert (models["new"].provisional, models["new"].raw.rank) == (True, None)


def test_with_no_established_model_all_set_the_anchor(tmp_path):
    models = Arena().record("a", "b", 6, 4).record("new", "a", 9, 1).models(tmp_path)
    assert sum(model.raw.rating for model in models.values()) == pytest.approx(3000, abs=0.02)


def test_a_covariate_that_is_always_zero_changes_nothing(tmp_path):
    (board,) = Arena().record("a", "b", 30, 10, style_a=style(100, 2), style_b=style(100, 2)).boards(tmp_path)
    assert astuple(board.style_coefficients) == (0, 0, 0, 0)
    assert all(model.style_controlled == model.raw for model in board.models)


def test_the_ridge_splits_a_lead_between_a_model_and_its_constant_style(tmp_path):
    (board,) = Arena().record("a", "b", 3000, 1000, style_a=style(100), style_b=style(0)).boards(tmp_path)
    # The least sum of squares with θa - θb + β = ln 3 has θa = -θb = β.
    assert board.style_coefficients.length == pytest.approx(math.log(3) / 3, abs=1e-4)


def test_style_control_removes_a_lead_that_length_explains(tmp_path):
    arena = Arena().record("wordy", "terse", 300, 100, style_a=style(900), style_b=style(100))
    models = arena.record("wordy", "terse", 25, 75, style_a=style(100), style_b=style(900)).models(tmp_path)
    assert models["wordy"].raw.rating > 1050
    assert models["wordy"].style_controlled.rating == 1000


def test_a_draw_without_a_model_says_nothing_about_it(tmp_path):
    arena = Arena().record("strong", "weak", 900, 100).battle("rare", "strong", "tie")
    models = arena.models(tmp_path, bootstrap=100)
    # Missing from a third of the draws, "rare" would otherwise sink to the ridge's 1000 in them.
    assert models["rare"].raw.lower == pytest.approx(models["strong"].raw.lower, abs=10)


def test_an_anchor_missing_from_a_draw_does_not_move_the_others(tmp_path):
    arena = Arena().record("a", "b", 500, 500)
    arena.battle("a", "rare", *["model_a"] * 99, "model_b")
    models = arena.models(tmp_path, resample="battle", bootstrap=100)
    assert models["a"].raw.upper - models["a"].raw.lower < 40


@pytest.mark.parametrize(
    ("votes", "winner"),
    [
        ([("model_a", 1), ("model_a", 1), ("model_b", 1)], "model_a"),
        ([("model_a", 0.25), ("model_a", 0.25), ("model_b", 1)], "model_b"),
        ([("tie", 1), ("both_bad", 1), ("model_b", 1)], "tie"),
        ([("model_a", 1), ("model_a", 1), ("tie", 1), ("tie", 1)], "tie"),
        ([("model_a", 0.1), ("model_a", 0.2), ("model_b", 0.3)], "tie"),
    ],
)
def test_a_majority_is_one_observation(tmp_path, votes, winner):
    cast = [{"winner": choice, "weight": weight} for choice, weight in votes]
    arena = (
        Arena().battle("a", "b", *cast, majority_of=3).battle("a", "b", "model_b", "model_b", majority_of=3)
    )
    (board,) = arena.boards(tmp_path)
    (single,) = Arena().battle("a", "b", winner).boards(tmp_path)
    assert (board.majority, single.majority, board.votes) == (True, False, len(votes))
    assert [(m.model, m.raw) for m in board.models] == [(m.model, m.raw) for m in single.models]


def test_categories_are_pooled_within_a_round_and_modality(tmp_path):
    arena = Arena()
    for fields in [
        {"category": "code"},
        {"category": "maths", "modality": None},
        {"category": "maths", "dimension": "clarity"},
        {"category": "art", "modality": "image"},
        {"category": "code", "round": "r1"},
    ]:
        arena.battle("a", "b", "tie", **fields)
    assert [(*astuple(board)[:4], board.votes) for board in arena.boards(tmp_path)] == [
        (None, None, None, "text", 2),
        (None, "art", None, "image", 1),
        (None, "code", None, "text", 1),
        (None, "maths", None, "text", 1),
        (None, "maths", "clarity", "text", 1),
        ("r1", "code", None, "text", 1),
    ]


@pytest.mark.parametrize("resample", ["vote", "battle", "prompt", "voter"])
def test_a_board_does_not_depend_on_another_boards_votes(tmp_path, resample):
    (alone,) = simulated(1).boards(tmp_path, resample=resample)
    assert alone in simulated(2, models=7, voters=20, arena=simulated(1), category="a").boards(
        tmp_path, resample=resample
    )


def test_the_seed_moves_intervals_and_not_ratings(tmp_path):
    one, other = (simulated(1).models(tmp_path, seed=seed)["m0"].raw for seed in (1, 2))
    assert one.rating == other.rating
    assert one.lower != other.lower


@pytest.mark.parametrize(
    ("vote", "fields", "cause"),
    [
        ("tie", {}, "votes without a voter"),
        ({"winner": "tie", "voter": "t"}, {"majority_of": 1}, "majorities"),
    ],
)
def test_resampling_by_voter_is_refused_where_it_is_undefined(tmp_path, vote, fields, cause):
    with pytest.raises(InputError, match=f"cannot resample by voter.*{cause}"):
        Arena().battle("a", "b", vote, **fields).boards(tmp_path, resample="voter")


def test_failing_to_converge_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "MAX_STEPS", 2)
    with pytest.raises(ConvergenceError, match="board 'c'"):
        Arena().record("a", "b", 9, 1).boards(tmp_path)


def test_a_huge_board_draws_as_the_method_says():
    units = 2_500_001
    halves = np.random.SFC64(1).random_raw(units).view("<u4")[:units].astype(np.int64)
    expected = np.bincount(halves * units >> 32, minlength=units)
    assert (_draw_counts(np.random.SFC64(1), units) == expected).all()
