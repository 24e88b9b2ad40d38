from collections import Counter
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from rounds.sampling import sample_battles, shuffle_key

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
sizes = given(st.integers(2, 9), st.integers(1, 12), st.floats(0, 1), st.integers(0, 99))


def sample(models, prompts, fill, seed, playable=lambda *_: True):
    names, keys = [f"m{n}" for n in range(models)], [f"p{n}" for n in range(prompts)]
    target = max(round(fill * prompts * (models - 1)), 1)
    draws = sample_battles(names, keys, target, str(seed), playable)
    assert len(set(draws)) == len(draws)
    return names, keys, target, draws, Counter(model for draw in draws for model in draw[1:])


def spread(counts, among):
    return max(counts[each] for each in among) - min(counts[each] for each in among)


@quick
@sizes
def test_every_model_reaches_its_target_and_meets_prompts_and_opponents_evenly(models, prompts, fill, seed):
    names, keys, target, draws, played = sample(models, prompts, fill, seed)
    assert target <= min(played.values()) and max(played.values()) <= target + models % 2
    assert spread(Counter(draw[1:] for draw in draws), list(combinations(names, 2))) <= 1
    meetings = Counter((prompt, model) for prompt, *pair in draws for model in pair)
    assert spread(meetings, [(key, name) for key in keys for name in names]) <= 1 + models % 2


@quick
@sizes
def test_a_model_falls_short_only_when_its_playable_battles_run_out(models, prompts, fill, seed):
    def playable(*draw):
        return shuffle_key(seed, *draw)[0] > 70

    names, keys, target, draws, played = sample(models, prompts, fill, seed, playable)
    assert all(playable(*draw) for draw in draws)
    for name in names:
        possible = sum(
            playable(key, *pair) for key in keys for pair in combinations(names, 2) if name in pair
        )
        assert played[name] >= min(target, possible)


def test_the_sample_depends_on_the_seed_and_not_on_the_order_given():
    def drawn(models, prompts, seed):
        return sorted(sample_battles(models, prompts, 2, seed, lambda *_: True))

    assert drawn("abcd", "pqrst", "1") == drawn("dcba", "tsrqp", "1") != drawn("abcd", "pqrst", "2")
