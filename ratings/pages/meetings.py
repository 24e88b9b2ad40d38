"""Two models on one board: the verdict between them, and what happened when they met."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from humaneval_ratings.compare.margins import EarlyStop
from humaneval_ratings.compare.verdicts import BoardComparison, Difference
from humaneval_ratings.leaderboard import Estimate, RatedModel, expected_score
from ratings import notation
from ratings.pages import wording
from ratings.pages.addresses import Shown
from ratings.tallies import Record, Tally

UNTESTED = gettext_lazy("Cannot be told")
UNLINKED = gettext_lazy("Not linked by battles to")
LABELS = {
    "a": gettext_lazy("Clearly ahead"),
    "b": gettext_lazy("Clearly behind"),
    "equal": gettext_lazy("About equal"),
    "unclear": gettext_lazy("Too close to call"),
    "untested": UNTESTED,
}
# As they stand before an opponent.
RELATIONS = {
    "a": gettext_lazy("Clearly ahead of"),
    "b": pgettext_lazy("before an opponent", "Clearly behind"),
    "equal": gettext_lazy("About equal to"),
    "unclear": gettext_lazy("Too close to call against"),
    "untested": gettext_lazy("Too little data against"),
}


@dataclass(frozen=True)
class Forecast:
    """One model's expected score, raw or style-controlled. `difference` is None where it was not tested."""

    score: float
    difference: Difference | None
    apart: bool | None  # whether the two ratings' own intervals are; None if one is open-ended

    @property
    def verdict(self) -> str:
        return self.difference.verdict if self.difference else "unclear"

    @property
    def interval(self) -> str:
        rate = self.difference.win_rate if self.difference else None
        return notation.span(notation.rate(rate.lower), notation.rate(rate.upper)) if rate else ""

    @property
    def label(self) -> str:
        return str(LABELS[self.verdict] if self.difference else UNTESTED)


@dataclass(frozen=True)
class Meeting:
    shown: Shown
    model: RatedModel
    opponent: RatedModel
    record: Record | None = None

    @classmethod
    def of(cls, shown: Shown, model: RatedModel, opponent: RatedModel, tally: Tally | None) -> "Meeting":
        return cls(shown, model, opponent, tally.records.get(opponent.model) if tally else None)

    @cached_property
    def comparison(self) -> BoardComparison | None:
        return self.shown.compare(self.model.model, self.opponent.model)

    @cached_property
    def raw(self) -> Forecast | None:
        """None if no chain of battles links the two."""
        difference = self.comparison.raw if self.comparison else None
        return self._forecast(self.model.raw, self.opponent.raw, difference)

    @cached_property
    def styled(self) -> Forecast | None:
        difference = self.comparison.style_controlled if self.comparison else None
        return self._forecast(self.model.style_controlled, self.opponent.style_controlled, difference)

    @property
    def verdict(self) -> str:
        return self.raw.verdict if self.raw else "unclear"

    @property
    def ahead(self) -> RatedModel:
        """Where the verdict is clear."""
        return self.model if self.verdict == "a" else self.opponent

    @property
    def kind(self) -> str:
        """A key of LABELS and RELATIONS."""
        if self.called_equal:
            return "equal"
        return self.raw.verdict if self.raw and self.raw.difference else "untested"

    @property
    def label(self) -> str:
        return str(LABELS[self.kind])

    @property
    def relation(self) -> str:
        return str(RELATIONS[self.kind] if self.raw else UNLINKED)

    @property
    def early_stop(self) -> EarlyStop | None:
        return self.comparison.early_stop if self.comparison else None

    @property
    def called_equal(self) -> bool:
        return self.early_stop is not None and self.early_stop.verdict == "equal"

    @property
    def explanation(self) -> str:
        """What a reader must know beside the verdict."""
        if self.raw is None:
            return _("No chain of battles links the two, so their ratings need not be on one scale.")
        if self.comparison is None:
            return wording.no_margins(self.shown)
        if stop := self.comparison.early_stop:
            return wording.early_stop(stop)
        if self.raw.verdict != "unclear":
            overlap = wording.why_intervals_look_less_sure() if self.raw.apart is False else ""
            return wording.sentences(overlap, wording.unnamed_prompts(self.shown))
        return wording.sentences(
            "" if self.raw.difference else wording.too_few_prompts(self.comparison.prompts),
            wording.outlook(self.shown, self.comparison.raw),
            wording.why_intervals_look_surer(self.shown, _("Their intervals")) if self.raw.apart else "",
        )

    def _forecast(
        self, own: Estimate | None, other: Estimate | None, difference: Difference | None
    ) -> Forecast | None:
        if own is None or other is None:
            return None
        apart = None if self.model.separated or self.opponent.separated else wording.lie_apart(own, other)
        if difference is None:
            linked = self.record or (self.model.connected and self.opponent.connected)
            return Forecast(expected_score(own.rating - other.rating), None, apart) if linked else None
        if difference.win_rate is None:
            return None
        return Forecast(difference.win_rate.value, difference if difference.tested else None, apart)
