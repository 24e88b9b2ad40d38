"""Two models on one board: what their ratings predict, and what happened when they met."""

import math
from dataclasses import dataclass

from humaneval_ratings.leaderboard import Estimate, RatedModel
from ratings.tables import expected_score
from ratings.tallies import Record, Tally


@dataclass(frozen=True)
class Forecast:
    """One model's expected score, with a rough 95% interval."""

    score: float
    lower: float
    upper: float
    open_ended: bool
    overlapping: bool


@dataclass(frozen=True)
class Meeting:
    model: RatedModel
    opponent: RatedModel
    record: Record | None

    @classmethod
    def of(cls, model: RatedModel, opponent: RatedModel, tally: Tally | None) -> "Meeting":
        return cls(model, opponent, tally.records.get(opponent.model) if tally else None)

    @property
    def raw(self) -> Forecast | None:
        return self._forecast(self.model.raw, self.opponent.raw)

    @property
    def styled(self) -> Forecast | None:
        return self._forecast(self.model.style_controlled, self.opponent.style_controlled)

    def _forecast(self, own: Estimate | None, other: Estimate | None) -> Forecast | None:
        """Outside the main group, two ratings are known to share a scale only if the models have met."""
        if not (own and other and (self.record or (self.model.connected and self.opponent.connected))):
            return None
        lead = own.rating - other.rating
        # leaderboard.json has no covariances, so the two errors are taken to be independent.
        margin = math.hypot(own.upper - own.lower, other.upper - other.lower) / 2
        return Forecast(
            expected_score(lead),
            expected_score(lead - margin),
            expected_score(lead + margin),
            open_ended=self.model.separated or self.opponent.separated,
            overlapping=own.lower <= other.upper and other.lower <= own.upper,
        )
