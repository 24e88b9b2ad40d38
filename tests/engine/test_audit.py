"""Each finding of the audit, against a planted truth or a refit by the plain engine."""

import itertools
import math
import random

import pytest

from humaneval_ratings.audit import audit_folder, decode_audit, influence
from tests.engine import twin
from tests.engine.arenas import Arena, read_lines, simulated


@pytest.fixture
def audit(tmp_path):
    def run(arena):
        arena.write(tmp_path)
        (board,) = audit_folder(tmp_path).boards
        return board

    return run


def ratings(arena):
    facts, _ = twin.board(arena.battles, arena.votes, bootstrap=0)
    return {model: fact["raw"][0] for model, fact in facts.items()}


def test_a_planted_left_bias_is_found_and_none_is_invented(audit):
    biased, fair = (audit(simulated(1, battles=1500, left_bonus=bonus)).left_bias for bonus in (0.5, 0))
    assert 50 < biased.points.lower < biased.points.value < biased.points.upper < 100
    assert biased.share.lower > 0.55
    assert fair.points.lower < 0 < fair.points.upper
    assert fair.share.lower < 0.5 < fair.share.upper


def test_a_strong_model_that_is_always_on_the_left_is_not_taken_for_bias(audit):
    votes = [{"winner": winner, "left": "model_a"} for winner in ["model_a"] * 81 + ["model_b"] * 19]
    bias = audit(Arena().battle("a", "b", *votes)).left_bias
    assert (bias.share.value, bias.share.lower, bias.share.upper) == (0.81, 0.7222, 0.8749)
    assert bias.points.lower < 0 < bias.points.upper


def test_intervals_widen_by_prompt_when_prompts_decide_the_winner(audit):
    arena = Arena()
    for prompt in range(40):
        votes = [{"winner": ("model_a", "model_b")[prompt % 2], "voter": f"{prompt}.{n}"} for n in range(16)]
        arena.battle("a", "b", *votes, prompt_id=f"p{prompt}")
    widening = audit(arena).widening
    assert widening.by_prompt == pytest.approx(math.sqrt(16), rel=0.3)
    assert widening.by_voter == pytest.approx(1, rel=0.3)
    assert (widening.prompts, widening.voters) == (40, 640)


def test_a_lead_of_twenty_wins_takes_twenty_one_dropped_votes(audit):
    top = audit(Arena().record("b", "a", 70, 50, 10)).top_two
    assert (top.leader, top.runner_up, top.votes_to_swap) == ("b", "a", 21)
    assert top.gap_after == pytest.approx(400 * math.log10(55 / 54), abs=0.01)


def test_the_swap_is_as_small_as_an_exhaustive_search_finds(audit):
    def arena(dropped):
        wins, losses = 9 - dropped[0], 7 - dropped[1]
        return (
            Arena()
            .record("a", "b", wins, 6)
            .record("a", "c", 12 - dropped[2], 2)
            .record("b", "c", 9, losses - 4)
        )

    swaps = [
        d
        for d in itertools.product(range(6), range(3), range(6))
        if (r := ratings(arena(d)))["b"] > r["a"] + 0.01
    ]
    assert audit(arena((0, 0, 0))).top_two.votes_to_swap == min(map(sum, swaps))


def test_a_leader_that_never_lost_cannot_be_swapped(audit):
    assert audit(Arena().record("a", "b", 20, 0)).top_two.votes_to_swap is None


@pytest.mark.parametrize("shortlisted", [False, True])
@pytest.mark.parametrize("fields", [{}, {"majority_of": 1}])
def test_the_most_influential_voter_is_the_one_that_refits_find(audit, monkeypatch, fields, shortlisted):
    if shortlisted:
        monkeypatch.setattr(influence, "SMALL_VOTERS", 0)
        monkeypatch.setattr(influence, "SHORTLIST", 3)
    arena = simulated(3, models=3, battles=90, votes_each=3, voters=10, **fields)
    before = ratings(arena)
    moves = [
        (voter, model, rating - before[model])
        for voter in {vote["voter"] for vote in arena.votes}
        for model, rating in ratings(
            Arena(arena.battles, [v for v in arena.votes if v["voter"] != voter])
        ).items()
    ]
    found = audit(arena).most_influential_voter
    assert (found.voter, found.model, found.shift) == pytest.approx(
        max(moves, key=lambda m: abs(m[2])), abs=0.006
    )
    assert found.votes == sum(vote["voter"] == found.voter for vote in arena.votes)


def test_a_voter_who_made_the_leader_is_said_to_have(audit):
    cast = [("fan", "model_a", 30), ("u", "model_b", 10), ("v", "model_b", 10), ("v", "model_a", 5)]
    votes = [{"voter": voter, "winner": winner} for voter, winner, times in cast for _ in range(times)]
    found = audit(Arena().battle("a", "b", *votes)).most_influential_voter
    assert (found.voter, found.changes_leader) == ("fan", True)


def test_shares_count_battles_and_islands_are_listed(audit):
    board = audit(Arena().battle("a", "b", "tie", "tie").record("a", "c", 1, 1).battle("y", "x", "tie"))
    assert [(share.model, share.battles, share.share) for share in board.battle_shares[:3]] == [
        ("a", 3, 0.75),
        ("c", 2, 0.5),
        ("b", 1, 0.25),
    ]
    assert board.islands == [["x", "y"]]
    assert (board.left_bias, board.most_influential_voter, board.widening.by_voter) == (None, None, None)


def test_a_circle_of_wins_shows_as_badly_predicted_pairs(audit):
    board = audit(Arena().record("a", "b", 90, 10).record("b", "c", 90, 10).record("c", "a", 90, 10))
    assert [(pair.predicted, pair.observed, pair.z) for pair in board.worst_pairs] == [
        (0.5, 0.9, 8),
        (0.5, 0.1, -8),
        (0.5, 0.9, 8),
    ]


def test_win_rates_are_grouped_by_the_favourites_chance(audit):
    rates = audit(Arena().record("a", "b", 25, 75).record("a", "c", 55, 45)).win_rates
    assert [(r.low, r.votes, r.predicted, r.observed) for r in rates] == [
        (0.5, 100, 0.55, 0.55),
        (0.7, 100, 0.75, 0.75),
    ]


def test_agreement_is_between_different_voters(audit):
    def votes(*cast):
        return [{"voter": voter, "winner": winner} for voter, winner in cast]

    arena = Arena().battle("a", "b", *votes(("u", "model_a"), ("v", "model_a"), ("w", "model_b")))
    arena.battle("b", "a", *votes(("u", "tie"), ("v", "both_bad"))).battle("a", "b", *votes(("u", "tie")) * 2)
    found = audit(arena).agreement
    assert (found.battles, found.pairs, found.observed, found.without_ties) == (2, 4, 0.5, 0.3333)
    assert found.by_chance == pytest.approx(0.25**2 + 2 * 0.375**2, abs=1e-4)


def test_the_audit_is_the_same_in_any_line_order_and_uses_the_leaderboards_parameters(command, golden):
    published = decode_audit((golden / "audit.json").read_bytes())
    lines = [read_lines(golden / name) for name in ("battles.jsonl", "votes.jsonl")]
    Arena(*(random.Random(1).sample(records, len(records)) for records in lines)).write(golden)
    report = command("audit", golden, "--out", golden / "again.json", "--threads", 3).out
    again = decode_audit((golden / "again.json").read_bytes())
    assert (again.boards, again.parameters.min_votes) == (published.boards, 10)
    assert "cut off from the rest: island-1, island-2" in report
    assert "undefined by voter" in report


@pytest.mark.parametrize("seed", range(12))
def test_tiny_boards_are_audited_without_a_numerical_warning(audit, recwarn, seed):
    arena = simulated(seed, models=2 + seed % 4, battles=1 + seed // 2, votes_each=1 + seed % 2, voters=2)
    assert audit(arena).votes == len(arena.votes)
    assert {each.category for each in recwarn} <= {ResourceWarning}  # those can be of an earlier test


def test_equal_weights_move_each_rating_as_a_refit_does(tmp_path):
    arena = simulated(2)
    arena.battle("m4", "m0", *[{"winner": "model_a", "weight": 0}] * 300).write(tmp_path)
    (found,) = audit_folder(tmp_path).unweighted
    before, after = ratings(arena), ratings(Arena(arena.battles, [v | {"weight": 1} for v in arena.votes]))
    expected = {model: after[model] - before[model] for model in before}
    assert {each.model: each.shift for each in found.shifts} == pytest.approx(expected, abs=0.02)
    assert found.lighter_votes == sum(vote["weight"] < 1 for vote in arena.votes)
    assert (found.ignored_votes, found.changes_leader, found.shifts[0].model) == (300, True, "m4")


def test_an_audit_from_before_the_weights_is_confirmed_and_kept(command, golden):
    published = (golden / "audit.json").read_bytes()
    assert "This agrees with the published audit.json" in command("audit", golden).out
    assert (golden / "audit.json").read_bytes() == published
