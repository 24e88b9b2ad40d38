"""Rate a dump with arena-rank, raw and style-controlled, with its closed-form intervals.

Groups in an environment of its own: python arena_rank_peer.py DUMP OUT.json
"""

import json
import sys
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pyarrow.json
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset, PairDataset

FEATURES = ["length", "markdown", "lists", "headers"]


def main(folder: Path, out: Path) -> None:
    battles = pyarrow.json.read_json(folder / "battles.jsonl").flatten()
    votes = pyarrow.json.read_json(folder / "votes.jsonl").select(["battle_id", "winner", "weight"])
    frame = votes.join(battles.drop_columns(["category", "prompt_id"]), "battle_id").to_pandas()
    del battles, votes
    for feature in FEATURES:
        a, b = (frame[f"style_{side}.{feature}"].to_numpy(float) for side in "ab")
        if feature == "markdown":
            a, b = a / frame["style_a.length"].to_numpy(), b / frame["style_b.length"].to_numpy()
        frame[feature] = (a - b) / np.where(a + b > 0, a + b, 1)

    # PairDataset has no place for a weight per vote, so the raw fit is unweighted.
    pairs = PairDataset.from_pandas(frame)
    raw = BradleyTerry(pairs.n_competitors).compute_ratings_and_cis(pairs)
    rows = ContextualPairDataset.from_pandas(frame, FEATURES, reweighted=False)
    rows.weights = jnp.asarray(frame["weight"].to_numpy())
    # The default penalty shrinks the style coefficients to a fraction, which is a different problem.
    styled = ContextualBradleyTerry(rows.n_competitors, len(FEATURES), reg=1e-9).compute_ratings_and_cis(rows)

    fields = ("competitors", "ratings", "rating_lower", "rating_upper")
    fits = {"raw": raw, "style_controlled": styled}
    out.write_text(
        json.dumps(
            {name: {key: np.asarray(fit[key]).tolist() for key in fields} for name, fit in fits.items()}
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
