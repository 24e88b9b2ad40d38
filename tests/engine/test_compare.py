"""The paired test, against its plain twin, exact results and planted truths."""

import itertools
import json
import math
import random
from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from benchmarks import verdicts
from humaneval_ratings.compare import compare_folder, folder_margins, write_margins
from humaneval_ratings.compare.words import rate_in_words
from humaneval_ratings.errors import InputError
from humaneval_ratings.manifest import decode_manifest, write_manifest
from tests.engine.arenas import Arena, simulated, style

POINTS = 400 / math.log(10)


@pytest.fixture
def compared(tmp_path):
    def run(arena, a="a", b="b"):
        arena.write(tmp_path)
        (board,) = compare_folder(tmp_path, a, b).boards
        return board

    return run


def twin_margin(arena, a, b, *, styled):
    """The methodology's steps, with dense matrices and one pair. Returns the centre and the margin."""
    battles = {battle["battle_id"]: battle for battle in arena.battles}
    rows = [battles[vote["battle_id"]] | vote for vote in arena.votes]
    models = sorted({row[side] for row in rows for side in ("model_a", "model_b")})
    sides = np.array([[(row["model_a"] == m) - (row["model_b"] == m) for m in models] for row in rows], float)
    w = np.array([row["weight"] for row in rows])
    y = np.array([{"model_a": 1, "model_b": 0}.get(row["winner"], 0.5) for row in rows])
    prompts = np.array([[row["prompt_id"] == p for row in rows] for p in {row["prompt_id"] for row in rows}])
    presence = prompts @ (np.abs(sides) * w[:, None])
    typical = ((presence / presence.sum(axis=0)) ** 2).sum(axis=0)
    padding = np.abs(sides) @ typical / 2
    y = (y + padding / 2) / (1 + padding)

    def measures(counts):
        return np.array(
            [counts["length"], counts["markdown"] / counts["length"], counts["lists"], counts["headers"]]
        )

    def covariates(row):
        one, other = measures(row["style_a"]), measures(row["style_b"])
        return (one - other) / np.where(one + other, one + other, 1)

    def fitted(x):
        ridge, contrast = 0.001 * np.eye(x.shape[1]), np.zeros(x.shape[1])
        contrast[[models.index(a), models.index(b)]] = 1, -1
        theta = optimize.root(lambda t: x.T @ (w * (y - expit(x @ t))) - 0.001 * t, 0 * contrast).x
        p = expit(x @ theta)
        u = np.linalg.solve(x.T * (w * p * (1 - p)) @ x + ridge, contrast)
        even = np.linalg.solve(x.T * (w / 4) @ x + ridge, contrast)
        return contrast @ theta, p, u, (contrast @ u) / (contrast @ even)

    _, p, u, _ = fitted(sides)
    evidence = prompts @ (w * p * (1 - p) * (sides @ u) ** 2)
    count = evidence.sum() ** 2 / (evidence**2).sum()
    information = w * p * (1 - p)
    pulls = prompts @ ((information * (sides @ u))[:, None] * sides)
    inverse = np.linalg.inv(sides.T * information @ sides + 0.001 * np.eye(len(models)))
    visible = 1 - np.trace(pulls @ inverse @ pulls.T) / evidence.sum()
    x = np.hstack([sides, [covariates(row) for row in rows]]) if styled else sides
    centre, p, u, lopsidedness = fitted(x)
    sandwich = ((prompts @ (w * (y - p) * (x @ u))) ** 2).sum() + 0.001 * u @ u
    one_more = (typical[models.index(a)] + typical[models.index(b)]) * lopsidedness
    variance = sandwich / visible + one_more**2
    return centre * POINTS, stats.t.ppf(0.975, count * visible) * math.sqrt(variance) * POINTS


@pytest.mark.parametrize("seed", range(3))
def test_margins_are_those_of_the_methodology(tmp_path, seed):
    arena = simulated(seed, models=4, battles=90)
    arena.write(tmp_path)
    (board,) = folder_margins(tmp_path).boards
    for (i, a), (j, b) in itertools.combinations(enumerate(board.models), 2):
        for spread in (board.raw, board.style_controlled):
            found = spread.centres[i] - spread.centres[j], spread.margin(i, j)
            assert found == pytest.approx(twin_margin(arena, a, b, styled=spread is not board.raw), abs=0.06)


@pytest.mark.parametrize(("wins", "losses"), [(16, 4), (60, 40), (150, 50), (30, 0), (0, 400)])
def test_with_one_vote_a_prompt_it_is_close_to_the_exact_interval(compared, wins, losses):
    exact = stats.binomtest(wins, wins + losses).proportion_ci()
    found = compared(Arena().record("a", "b", wins, losses))
    assert found.win_rate.value == pytest.approx(wins / (wins + losses), abs=2e-4)
    assert (found.win_rate.lower, found.win_rate.upper) == pytest.approx(exact, abs=0.025)
    assert found.verdict == ("a" if exact.low > 0.5 else "b" if exact.high < 0.5 else "unclear")
    assert not found.prompts_named


def sweep(prompts, a="a", b="b", arena=None, votes=100):
    arena = arena or Arena()
    for prompt in prompts:
        arena.battle(a, b, *["model_a"] * votes, prompt_id=f"p{prompt}")
    return arena


def test_no_number_of_votes_makes_up_for_too_few_prompts(compared):
    few = compared(sweep(range(5)))
    assert (few.verdict, few.win_rate.lower, few.win_rate.upper, few.prompts) == ("unclear", 0, 1, 5)
    assert few.more_prompts and not few.raw.tested
    assert compared(sweep(range(10))).verdict == "a"


def test_two_well_judged_groups_that_met_on_two_prompts_get_no_verdict(compared):
    arena = Arena()
    for prompt in range(40):
        arena.record("a", "a2", 1, 1, prompt_id=f"x{prompt}").record("b", "b2", 1, 1, prompt_id=f"y{prompt}")
    for one, other in itertools.product(("a", "a2"), ("b", "b2")):
        sweep(range(2), one, other, arena, votes=20)
    assert not compared(arena).raw.tested
    assert compared(arena, "a", "a2").raw.tested


def test_a_chain_of_links_that_each_rest_on_one_prompt_gets_no_verdict(compared):
    arena, chain = Arena(), ["a", *"stuvwxy", "b"]
    for prompt, (one, other) in enumerate(itertools.pairwise(chain)):
        arena.record(one, other, 8, 2, prompt_id=f"link{prompt}")
    arena.record("a", "its own", 15, 15).record("b", "another", 15, 15)
    found = compared(arena)
    assert found.win_rate.value > 0.99 and not found.raw.tested and found.more_prompts is None


def test_models_that_no_chain_links_have_no_win_rate(compared):
    found = compared(Arena().record("a", "x", 30, 5).record("b", "y", 5, 30))
    assert (found.win_rate, found.verdict, found.more_prompts) == (None, "unclear", None)


def test_style_that_always_goes_with_one_model_leaves_the_controlled_verdict_open(compared):
    found = compared(Arena().record("a", "b", 150, 50, style_a=style(900), style_b=style(100)))
    assert (found.verdict, found.style_controlled.verdict) == ("a", "unclear")


def test_the_order_of_models_and_lines_changes_nothing(compared, tmp_path):
    arena = simulated(4, battles=400)
    forward = compared(arena, "m0", "m3")
    shuffled = Arena(*(random.Random(1).sample(lines, len(lines)) for lines in (arena.battles, arena.votes)))
    back = compared(shuffled, "m3", "m0")
    assert (forward.verdict, back.verdict) == ("a", "b")
    assert (forward.win_rate.lower, forward.win_rate.upper) == pytest.approx(
        (1 - back.win_rate.upper, 1 - back.win_rate.lower), abs=1e-9
    )
    models = arena.models(tmp_path)
    lead = models["m0"].raw.rating - models["m3"].raw.rating
    assert forward.win_rate.value == pytest.approx(expit(lead / POINTS), abs=1e-4)


def test_equal_models_with_reused_outputs_seldom_get_a_verdict_and_unequal_ones_do(tmp_path):
    def called(design, arenas):
        for seed in range(arenas):
            verdicts.write_arena(tmp_path, design, np.random.default_rng(seed))
            yield verdicts.compared(tmp_path).verdict

    assert list(called(verdicts.Design(80, 2, 1, 10), 60)).count("unclear") >= 54
    assert list(called(verdicts.Design(400, 2, 1, 1, win_rate=0.6), 20)).count("a") >= 18


def test_the_further_prompts_asked_for_settle_it(compared):
    more = compared(Arena().record("a", "b", 55, 45)).more_prompts
    assert 600 <= more <= 800  # 2.8² · ¼ / 0.05² in all
    assert compared(Arena().record("a", "b", 50, 50)).more_prompts is None


@pytest.mark.parametrize("seed", range(8))
def test_tiny_boards_give_no_verdict_and_no_numerical_warning(tmp_path, recwarn, seed):
    simulated(seed, models=2 + seed % 4, battles=1 + seed // 2, votes_each=1 + seed % 2).write(tmp_path)
    (board,) = folder_margins(tmp_path).boards
    assert {margin for row in board.raw.margins for margin in row} == {None}
    assert {each.category for each in recwarn} <= {ResourceWarning}  # those can be of an earlier test


def test_the_command_prints_json_or_sentences_for_every_board_with_both(command, tmp_path):
    arena = Arena().record("GPT 4", "wren", 40, 10, category="code").record("GPT 4", "wren", 11, 9)
    arena.record("GPT 4", "other", 1, 1, round="r").write(tmp_path)
    printed = json.loads(command("compare", tmp_path, "wren", "gpt-4", "--json").out)
    assert (printed["model_a"], printed["model_b"]) == ("wren", "GPT 4")
    found = [
        (b["round"], b["category"], b["dimension"], b["modality"], b["verdict"]) for b in printed["boards"]
    ]
    assert found == [
        (None, each, None, "text", v) for each, v in ((None, "b"), ("c", "unclear"), ("code", "b"))
    ]
    assert printed["boards"][2]["win_rate"]["value"] == 0.2
    said = command("compare", tmp_path, "wren", "gpt4").out
    assert said.count("GPT 4 is clearly ahead") == 2 and "more prompts would settle it" in said


def test_a_name_that_cannot_be_used_says_why(tmp_path):
    Arena().record("heron-1", "Heron 1", 1, 1).record("wren-2", "x", 1, 1, round="r").write(tmp_path)
    for a, b, cause in [
        ("wren-3", "x", "no model is named 'wren-3'; did you mean 'wren-2'"),
        ("heron1", "x", "did you mean 'Heron 1' or 'heron-1'"),
        ("x", "X", "cannot be compared with itself"),
        ("heron-1", "x", "no board has counted votes on both"),
    ]:
        with pytest.raises(InputError, match=cause):
            compare_folder(tmp_path, a, b)


def reseal(folder):
    """As a publisher would, who changed a file and its digest alike."""
    old = decode_manifest((folder / "manifest.json").read_bytes())
    write_manifest(
        folder, cutoff=datetime.now(UTC), licence=old.licence, parameters=old.parameters, left_out={}
    )


def test_verify_recomputes_the_margins(command, golden):
    margins = folder_margins(golden)
    write_margins(golden, margins)
    reseal(golden)
    assert "margins.json, from which the verdicts come, was recomputed" in command("verify", golden).out
    next(row for row in margins.boards[0].raw.margins if any(row))[-1] = 1.0
    write_margins(golden, margins)
    reseal(golden)
    result = command("verify", golden)
    assert result.status == 1 and "margins.json is not what the votes give" in result.out


def test_a_printed_rate_keeps_its_side_of_a_half_and_claims_no_certainty():
    rates = (0.5, 0.5003, 0.497, 0.62, 0.9996, 0.0)
    assert list(map(rate_in_words, rates)) == ["50%", "50.03%", "49.7%", "62%", "over 99%", "under 1%"]
