"""Ratings over time, as SVG coordinates from 0 to 100 each way."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.utils.translation import gettext as _

from humaneval_ratings.leaderboard import Estimate
from ratings.notation import long_date
from ratings.tables import Axis, points
from ratings.timelines import Point

Series = list[tuple[date, Estimate]]
DATE_LABELS = 4


@dataclass(frozen=True)
class Curve:
    label: str
    first: float
    last: float
    line: str
    band: str
    end: tuple[str, str]
    end_interval: tuple[str, str]


@dataclass(frozen=True)
class Chart:
    curves: list[Curve]
    ratings: list[tuple[int, str]]
    dates: list[tuple[date, str]]
    first: date
    last: date

    @property
    def in_words(self) -> str:
        """For those who cannot see it."""
        days = {"first": long_date(self.first), "last": long_date(self.last)}
        sentences = [_("Ratings from %(first)s to %(last)s.") % days]
        for curve in self.curves:
            ends = {"name": curve.label, "first": points(curve.first), "last": points(curve.last)}
            sentences.append(_("%(name)s went from %(first)s to %(last)s.") % ends)
        return " ".join(sentences)


def series(timeline: Sequence[Point], *, styled: bool = False) -> Series:
    """Each day's last snapshot, from the day when it was first ranked: earlier ratings swing too widely."""
    start = next((place for place, point in enumerate(timeline) if point.rated.raw.rank), 0)
    days = {p.date: p.rated.style_controlled if styled else p.rated.raw for p in timeline[start:]}
    return [(day, estimate) for day, estimate in sorted(days.items()) if estimate]


def chart(named_series: dict[str, Series]) -> Chart | None:
    """None until there are two days to draw."""
    days = sorted({day for its in named_series.values() for day, _ in its})
    if len(days) < 2:
        return None
    estimates = [estimate for its in named_series.values() for _, estimate in its]
    axis = Axis.around(estimates, *(each.rating for each in estimates))
    span = (days[-1] - days[0]).days

    def x(day: date) -> str:
        return f"{100 * (day - days[0]).days / span:.1f}"

    def y(rating: float) -> str:
        return f"{100 - axis.share(rating):.1f}"

    def curve(label: str, its: Series) -> Curve:
        edge = [f"{x(day)},{y(each.upper)}" for day, each in its]
        edge += [f"{x(day)},{y(each.lower)}" for day, each in reversed(its)]
        line = " ".join(f"{x(day)},{y(each.rating)}" for day, each in its)
        day, last = its[-1]
        end = (x(day), y(last.rating)), (y(last.lower), y(last.upper))
        return Curve(label, its[0][1].rating, last.rating, line, " ".join(edge), *end)

    steps = min(span, DATE_LABELS - 1)
    labelled = [days[0] + timedelta(days=span * step // steps) for step in range(steps + 1)]
    return Chart(
        [curve(label, its) for label, its in named_series.items() if its],
        [(rating, y(rating)) for rating, _ in axis.ticks],
        [(day, x(day)) for day in labelled],
        days[0],
        days[-1],
    )
