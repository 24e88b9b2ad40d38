import itertools
import random

import pytest

from humaneval_ratings.errors import InputError
from humaneval_ratings.judge import judge_folders
from tests.engine.arenas import Arena, simulated


@pytest.fixture
def judged(tmp_path):
    def run(people, choose, turn=lambda number: False):
        """`choose` gets a battle as the judge is given it."""
        judge = Arena()
        for number, battle in enumerate(people.battles):
            if turn(number):
                swapped = {
                    f"{name}_{a}": battle.get(f"{name}_{b}")
                    for name in ("model", "style")
                    for a, b in ("ab", "ba")
                }
                battle = battle | swapped
            judge.battle(battle["model_a"], battle["model_b"], choose(battle))
        people.write(tmp_path / "people")
        judge.write(tmp_path / "judge")
        return judge_folders(tmp_path / "people", tmp_path / "judge")

    return run


def the_lower_number(battle):
    return "model_a" if battle["model_a"] < battle["model_b"] else "model_b"


def test_agreement_is_counted_over_pairs_of_votes_whichever_model_comes_first(judged):
    people = simulated(1, battles=150, votes_each=3)
    report = judged(people, the_lower_number)
    assert judged(people, the_lower_number, lambda number: number % 2).agreement == report.agreement
    with_judge, among = [], []
    for battle in people.battles:
        votes = [
            v["winner"].replace("both_bad", "tie")
            for v in people.votes
            if v["battle_id"] == battle["battle_id"]
        ]
        with_judge += [(vote, the_lower_number(battle)) for vote in votes]
        among += itertools.combinations(votes, 2)
    for pairs, found, without_ties in (
        (with_judge, report.agreement, report.agreement_without_ties),
        (among, report.human_agreement, report.human_agreement_without_ties),
    ):
        for share, kept in ((found, pairs), (without_ties, [pair for pair in pairs if "tie" not in pair])):
            assert share.value == round(sum(a == b for a, b in kept) / len(kept), 4)
            assert share.value - 0.1 < share.lower < share.value < share.upper < share.value + 0.1
    (ranking,) = report.rankings
    assert [each.judge_rank for each in sorted(ranking.models, key=lambda each: each.model)] == [
        1,
        2,
        3,
        4,
        5,
    ]
    assert ranking.kendall_tau >= 0.6


def test_a_lean_to_the_first_side_or_to_length_is_found_beside_the_peoples(judged):
    people, chance = simulated(2, battles=300), random.Random(1)

    def longer(battle):
        return "model_a" if battle["style_a"]["length"] > battle["style_b"]["length"] else "model_b"

    first = judged(people, lambda battle: "model_a", lambda number: chance.random() < 0.5)
    wordy = judged(people, longer, lambda number: chance.random() < 0.5)
    for lean, other in ((first.first_side, first.longer), (wordy.longer, wordy.first_side)):
        assert lean.judge.value == 1 and lean.human.lower < 0.5 < lean.human.upper
        assert other.judge.lower < 0.5 < other.judge.upper


def test_one_voters_two_votes_are_no_agreement_and_an_id_with_other_models_is_refused(judged, tmp_path):
    twice = Arena().battle("x", "y", *[{"winner": "model_a", "voter": "u"}] * 2)
    report = judged(twice, lambda battle: "tie")
    assert (report.human_agreement, report.agreement_without_ties, report.first_side) == (None, None, None)
    assert (report.agreement.lower, report.agreement.upper) == (0, 1)
    Arena().battle("x", "z", "tie").write(tmp_path / "judge")
    with pytest.raises(InputError, match="'b0' has other models"):
        judge_folders(tmp_path / "people", tmp_path / "judge")
