"""A slow second implementation of the methodology, in its words. It shares no code with the engine."""

import hashlib
import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np

SCORES = {"model_a": 1.0, "model_b": 0.0, "tie": 0.5, "both_bad": 0.5}
MASK = 2**64 - 1


def board(battles, votes, *, seed=42, bootstrap=100, resample="vote", min_votes=100):
    """Rate battles that all lie on one board. Returns ({model: facts}, style coefficients)."""
    rows = observations(battles, votes)
    models = sorted({model for row in rows for model in row["pair"]})
    counted = {model: sum(row["votes"] for row in rows if model in row["pair"]) for model in models}
    groups = connected_groups(models, rows)
    largest = max(groups, key=lambda group: (len(group), sum(counted[model] for model in group)))
    anchors = [[model for model in group if counted[model] >= min_votes] or group for group in groups]
    facts = {
        model: {
            "votes": counted[model],
            "provisional": counted[model] < min_votes,
            "connected": model in largest,
            "separated": {own_score(row, model) for row in rows if model in row["pair"]} in ({0}, {1}),
        }
        for model in models
    }
    key = [battles[0].get("round", ""), battles[0]["category"], battles[0].get("dimension", ""), "text"]
    draws = [drawn_rows(rows, resample, [str(seed), *key, str(draw)]) for draw in range(bootstrap)]
    coefficients = None
    for kind in ["raw", "style_controlled"] if any(row["styled"] for row in rows) else ["raw"]:
        strengths, coefficients = fit(rows, models, kind != "raw")
        ratings = anchored(strengths, groups, anchors, dict.fromkeys(models, 1000))
        redrawn = defaultdict(list)
        for drawn in draws:
            present = sorted({model for row in drawn for model in row["pair"]})
            for model, rating in anchored(
                fit(drawn, present, kind != "raw")[0], groups, anchors, ratings
            ).items():
                redrawn[model].append(rating)
        for model in models:
            values = sorted(redrawn[model]) or [ratings[model]]
            facts[model][kind] = (ratings[model], point(values, 0.025), point(values, 0.975))
    return facts, coefficients


def observations(battles, votes):
    rows = []
    for battle in battles:
        cast = [
            vote for vote in votes if vote["battle_id"] == battle["battle_id"] and vote.get("weight", 1) > 0
        ]
        if "majority_of" not in battle:
            rows += [row_of(battle, SCORES[v["winner"]], v.get("weight", 1), 1, v.get("voter")) for v in cast]
        elif len(cast) >= battle["majority_of"]:
            held = Counter()
            for vote in cast:
                held[SCORES[vote["winner"]]] += Fraction(str(vote.get("weight", 1)))
            leaders = [score for score in held if held[score] == max(held.values())]
            rows.append(row_of(battle, leaders[0] if len(leaders) == 1 else 0.5, 1, len(cast), None))
    return sorted(rows, key=lambda row: (row["pair"], row["x"], row["score"], row["weight"]))


def row_of(battle, score, weight, votes, voter):
    a, b = sorted("ab", key=lambda side: battle[f"model_{side}"])
    styled = "style_a" in battle and "style_b" in battle
    sides = (
        zip(measures(battle[f"style_{a}"]), measures(battle[f"style_{b}"]), strict=True)
        if styled
        else [(0, 0)] * 4
    )
    return {
        "pair": (battle[f"model_{a}"], battle[f"model_{b}"]),
        "x": [(one - other) / (one + other) if one + other else 0 for one, other in sides],
        "score": score if a == "a" else 1 - score,
        "weight": weight,
        "votes": votes,
        "styled": styled,
        "voter": voter,
        "battle": battle["battle_id"],
        "prompt": (0, battle["prompt_id"]) if "prompt_id" in battle else (1, battle["battle_id"]),
    }


def measures(style):
    density = style["markdown"] / style["length"] if style["length"] else 0
    return style["length"], density, style["lists"], style["headers"]


def own_score(row, model):
    return row["score"] if model == row["pair"][0] else 1 - row["score"]


def connected_groups(models, rows):
    groups = [{model} for model in models]
    for row in rows:
        touched = [group for group in groups if group & set(row["pair"])]
        groups = [group for group in groups if group not in touched] + [set().union(*touched)]
    return sorted(sorted(group) for group in groups)


def fit(rows, models, styled):
    """Newton's method on a dense design matrix, halving any step that loses."""
    design = np.array(
        [[(m == row["pair"][0]) - (m == row["pair"][1]) for m in models] + row["x"] * styled for row in rows],
        float,
    )
    score, weight = (np.array([row[name] for row in rows], float) for name in ("score", "weight"))

    def objective(values):
        odds = design @ values
        return weight @ (score * odds - np.logaddexp(0, odds)) - 0.001 / 2 * values @ values

    values = np.zeros(design.shape[1])
    for _ in range(200):
        chance = 1 / (1 + np.exp(-design @ values))
        curvature = design.T * (weight * chance * (1 - chance)) @ design + 0.001 * np.eye(len(values))
        step = np.linalg.solve(curvature, design.T @ (weight * (score - chance)) - 0.001 * values)
        while np.abs(step).max() > 1e-2 and objective(values + step) < objective(values):
            step /= 2
        values += step
        if np.abs(step).max() < 1e-9:
            return dict(zip(models, values, strict=False)), list(values[len(models) :]) or None
    raise AssertionError("the twin did not converge")


def anchored(strengths, groups, anchors, targets):
    points = {model: strength * 400 / math.log(10) for model, strength in strengths.items()}
    ratings = {}
    for group, held in zip(groups, anchors, strict=True):
        if gaps := [targets[model] - points[model] for model in held if model in points]:
            ratings |= {model: points[model] + sum(gaps) / len(gaps) for model in group if model in points}
    return ratings


def drawn_rows(rows, resample, seed_parts):
    if resample == "vote":
        units = [[row] for row in rows]
    else:
        units = [
            [row for row in rows if row[resample] == name] for name in sorted({row[resample] for row in rows})
        ]
    numbers = sfc64_halves(hashlib.sha256("\0".join(seed_parts).encode()).digest())
    return [row for _ in units for row in units[next(numbers) * len(units) >> 32]]


def sfc64_halves(digest):
    a, b, c, counter = (int.from_bytes(digest[start : start + 8], "little") for start in (0, 8, 16, 24))
    while True:
        word = (a + b + counter) & MASK
        a, b, c = b ^ (b >> 11), (c + (c << 3)) & MASK, ((c << 24 | c >> 40) + word) & MASK
        counter = (counter + 1) & MASK
        yield word & 0xFFFFFFFF
        yield word >> 32


def point(values, share):
    position = min(max(share * (len(values) + 1), 1), len(values))
    below = values[math.floor(position) - 1]
    return below + (position % 1) * (values[math.ceil(position) - 1] - below)
