import gzip
import json
import math
import random

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.optimize import nnls

from humaneval_ratings.combine import combine
from humaneval_ratings.combine.least_squares import non_negative
from humaneval_ratings.compute import compute_leaderboard
from humaneval_ratings.errors import InputError
from humaneval_ratings.files import encode_document
from humaneval_ratings.leaderboard import Board, Estimate, Inputs, Leaderboard, Parameters, RatedModel
from tests.engine.arenas import Arena, simulated


def board(dimension, ratings, *, margin=10, round="r", category="c", **flagged):
    """`flagged` names the model that is provisional, unconnected or separated."""
    models = []
    for name, rating in ratings.items():
        provisional, apart, separated = (
            flagged.get(flag) == name for flag in ("provisional", "unconnected", "separated")
        )
        rank = None if provisional or apart else 1
        estimate = Estimate(rating, rating - margin, rating + margin, rank, rank)
        models.append(RatedModel(name, 500, provisional, not apart, separated, estimate, None))
    return Board(round, category, dimension, "text", votes=1, style_coefficients=None, models=models)


def leaderboard(*boards, resample="vote"):
    return Leaderboard(1, 1, Parameters(resample=resample), Inputs("", ""), list(boards))


def by_model(combination):
    return {model.model: model for model in combination.models}


def planted(weights, models=12, noise=0):
    random = np.random.default_rng(0)
    ratings = random.normal(1000, 80, (models, len(weights)))
    overall = 300 + 0.8 * ratings @ weights + random.normal(0, noise, models)
    names = [f"m{n}" for n in range(models)]
    columns = [*((f"d{n}", column) for n, column in enumerate(ratings.T)), (None, overall)]
    boards = [board(name, dict(zip(names, column.tolist(), strict=True))) for name, column in columns]
    return boards, ratings, overall


TWO = (board("code", {"x": 1100, "y": 900}, margin=40), board("prose", {"x": 940, "y": 1060}, margin=160))


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "leaderboard.json").write_bytes(encode_document(leaderboard(*TWO)))
    return tmp_path


def test_ratings_are_weighted_means_and_independent_errors_add_in_squares():
    x, y = combine(leaderboard(*TWO), weights={"code": 3, "prose": 1}).models
    assert (x.combined, y.combined) == (Estimate(1060, 1010, 1110, 1, 1), Estimate(940, 890, 990, 2, 2))


def test_errors_add_in_full_where_boards_may_share_prompts():
    x, _ = combine(leaderboard(*TWO, resample="prompt"), weights={"code": 3, "prose": 1}).models
    assert x.combined == Estimate(1060, 990, 1130, 1, 2)


@pytest.mark.parametrize("styled", [False, True])
def test_all_the_weight_on_one_dimension_gives_its_board(tmp_path, styled):
    arena = simulated(1, models=7, round="r", dimension="one").record(
        "m0", "late", 3, 2, round="r", dimension="one"
    )
    simulated(2, models=4, arena=arena, round="r", dimension="two")
    rated = compute_leaderboard(*arena.write(tmp_path), Parameters(bootstrap=40, min_votes=50))
    found = combine(rated, weights={"one": 5}, style_controlled=styled)
    assert {each.model: each.combined for each in found.models} == {
        each.model: each.style_controlled if styled else each.raw for each in rated.boards[0].models
    }


def test_boards_are_moved_to_the_models_that_they_share():
    with_weak = board("b", {"x": 1150, "y": 1050, "weak": 800})
    found = combine(leaderboard(board("a", {"x": 1050, "y": 950}), with_weak))
    assert [each.shift for each in found.dimensions] == [0, -100]
    x, y, weak = found.models
    assert (x.combined.rating, y.combined.rating) == (1050, 950)
    assert x.combined.upper > 1050 + math.hypot(5, 5) + 0.1  # the move is uncertain too
    assert (weak.combined, weak.caveats, weak.profile["b"].rating) == (None, ["Not rated on a"], 800)
    assert "b by -100.00" in found.notes[0]


def test_a_models_standing_on_a_weighted_dimension_carries_over():
    ratings = {"x": 1010, "early": 1500, "apart": 1000, "unbeaten": 990}
    flagged = board("b", ratings, provisional="early", unconnected="apart", separated="unbeaten")
    both = leaderboard(board("a", ratings), flagged)
    found = by_model(combine(both))
    assert (found["early"].combined.rating, found["early"].combined.rank) == (1500, None)
    assert found["x"].combined.rank == 1
    assert found["apart"].combined is None
    assert found["unbeaten"].separated == ["b"]
    assert all(each.combined.rank and not each.caveats for each in combine(both, weights={"a": 1}).models)


def test_boards_with_no_model_in_common_give_profiles_alone():
    found = combine(leaderboard(board("a", {"x": 1010, "y": 990}), board("b", {"v": 1010, "w": 990})))
    assert [each.combined for each in found.models] == [None] * 4


def test_a_dimension_with_several_boards_has_a_weight_for_each():
    boards = [
        board("a", {"x": 1}, category="one"),
        board("a", {"x": 2}, category="two"),
        board("b", {"x": 3}),
    ]
    assert [each.name for each in combine(leaderboard(*boards)).dimensions] == ["a/one", "a/two", "b"]


def test_the_round_must_be_named_only_among_several():
    boards = leaderboard(*TWO, board("other", {"x": 1000}, round=None), board(None, {"x": 1}, round="plain"))
    assert combine(boards, "").round is None
    assert combine(boards, " R").round == "r"
    for name, message in ((None, "choose one of '', 'r'"), ("plain", "names no round with dimensions")):
        with pytest.raises(InputError, match=message):
            combine(boards, name)


def test_planted_weights_come_back_from_the_pooled_board_without_unsound_models():
    boards, _, _ = planted([0.6, 0, 0.4])
    *dimensions, overall = boards
    wild = {each.model: each.raw.rating for each in overall.models} | {"m0": 3000, "m1": -500}
    pooled = board(None, wild, category=None, separated="m0", provisional="m1")
    decoy = replace(dimensions[1], dimension=None, votes=99)
    fit = combine(leaderboard(*dimensions, decoy, pooled)).overall
    assert ([each.weight for each in fit.weights], fit.scale) == ([0.6, 0, 0.4], 0.8)
    assert (len(fit.predictions), fit.left_out.error, fit.left_out.ordered) == (10, 0, 1)
    assert fit.equal_weights.error > 10


def test_each_prediction_is_that_of_a_fit_which_never_saw_the_model():
    boards, ratings, overall = planted([0.7, -0.2, 0.05, 0.45], noise=15)
    fit = combine(leaderboard(*boards)).overall
    assert (fit.weights[1].weight, fit.weights[1].standard_error) == (0, None)
    for prediction in fit.predictions:
        model = int(prediction.model[1:])
        x, y = np.delete(ratings, model, 0), np.delete(overall, model)
        expected = y.mean() + (ratings[model] - x.mean(0)) @ nnls(x - x.mean(0), y - y.mean())[0]
        assert prediction.predicted == pytest.approx(expected, abs=0.006)


def test_the_solver_agrees_with_scipy_even_on_nearly_equal_columns():
    for seed in range(200):
        random = np.random.default_rng(seed)
        size = random.integers(1, 8)
        x = random.normal(size=(12, 1)) + random.normal(size=(12, size)) * random.choice([0, 0.01, 1], size)
        y = x @ random.normal(0.3, 1, size) + random.normal(size=12)
        start = random.choice([0.0, 1.0], size).tolist()
        weights = non_negative((x.T @ x).tolist(), (x.T @ y).tolist(), start)
        assert min(weights) >= 0
        assert np.linalg.norm(x @ weights - y) == pytest.approx(nnls(x, y)[1], abs=1e-5)


def test_boards_full_of_ties_give_a_fit_or_a_reason():
    chance = random.Random(0)
    for _ in range(300):
        boards = [
            board(name, {f"m{n}": chance.choice([1000, 1000, 1000, 1033.33]) for n in range(5)})
            for name in ("a", "b", "c", None)
        ]
        found = encode_document(combine(leaderboard(*boards)).overall)
        assert b"null" not in found.replace(b'"standard_error": null', b"")  # as NaN would be


@pytest.mark.parametrize(
    ("boards", "reason"),
    [
        (TWO, "no board for overall preference"),
        (planted([0.5, 0.5], models=3)[0], "needs 4 models"),
        (planted([-1])[0], "No dimension rises"),
    ],
)
def test_a_fit_that_cannot_be_made_says_why(boards, reason):
    assert reason in combine(leaderboard(*boards)).overall.reason


def test_the_command_finds_planted_weights_in_simulated_votes(command, tmp_path):
    chance, arena = random.Random(3), Arena()
    strengths = [(chance.gauss(0, 1), chance.gauss(0, 1)) for _ in range(10)]
    for dimension, (first, second) in {"a": (1, 0), "b": (0, 1), None: (0.75, 0.25)}.items():
        for x in range(10):
            for y in range(x):
                gap = first * (strengths[x][0] - strengths[y][0]) + second * (
                    strengths[x][1] - strengths[y][1]
                )
                won = [chance.random() < 1 / (1 + math.exp(-gap)) for _ in range(100)]
                winners = ["model_a" if each else "model_b" for each in won]
                arena.battle(f"m{x}", f"m{y}", *winners, round="r", dimension=dimension)
    battles, votes = arena.write(tmp_path)
    command("compute", "--battles", battles, "--votes", votes, "--out", tmp_path / "leaderboard.json")
    fit = json.loads(command("combine", tmp_path, "--json").out)["overall"]
    assert [each["weight"] for each in fit["weights"]] == pytest.approx([0.75, 0.25], abs=0.05)
    assert "Predicting each of 10 models" in command("combine", tmp_path).out


@pytest.mark.parametrize(
    "weights", [("code=0,75", " Prose = .25"), ("CODE=75%", "prose=25 %"), ("code=３", "prose=1")]
)
def test_weights_are_read_as_people_type_them(command, saved, weights):
    clean = command("combine", saved, "-w", "code=3", "-w", "prose=1")
    assert "1060.00" in clean.out
    assert command("combine", saved, *(f"--weight={each}" for each in weights)) == clean


def test_a_gzipped_leaderboard_gives_the_same(command, saved):
    clean, plain = command("combine", saved), saved / "leaderboard.json"
    (saved / "leaderboard.json.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    assert command("combine", saved) == clean


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-w code", "looks like --weight coding=2"),
        ("-w code=lots", "must be a number"),
        ("-w code=-1", "must be from 0"),
        ("-w code=nan", "must be from 0"),
        ("-w code=1e999", "must be from 0"),
        ("-w code=0", "at least one weight"),
        ("-w code=1,000", "decimals or thousands"),
        ("-w code=50% -w prose=0.5", "as percentages, or none"),
        ("-w code=1 -w Code=2", "two weights"),
        ("-w verse=1", "choose from 'code', 'prose'"),
        ("--style-controlled", "no style-controlled ratings"),
    ],
)
def test_unusable_options_are_refused_with_the_cause(command, saved, options, message):
    result = command("combine", saved, *options.split())
    assert (result.status, result.out) == (1, "")
    assert message in result.err


def test_a_leaderboard_without_dimensions_is_refused(command, tmp_path):
    (tmp_path / "plain.json").write_bytes(encode_document(leaderboard(board(None, {"x": 1000}))))
    assert "nothing to combine" in command("combine", tmp_path / "plain.json").err
