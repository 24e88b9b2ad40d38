"""Who leads a board, by how much, and whether the votes can tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from humaneval_ratings.leaderboard import RatedModel
from ratings.pages import wording
from ratings.pages.addresses import Shown
from ratings.pages.meetings import Meeting
from ratings.pages.wording import filled, name_of, names_of
from ratings.tables import points

CLEAR = gettext_lazy("A clear lead")
CLOSE = gettext_lazy("Too close to call")


@dataclass(frozen=True)
class Headline:
    """About the first of `field`: the main group, or its ranked models if a provisional one is on top."""

    shown: Shown
    field: Sequence[RatedModel]

    @property
    def leader(self) -> RatedModel:
        return self.field[0]

    @property
    def title(self) -> str:
        if not self.above:
            return _("Highest rated")
        return _("Highest ranked") if self.leader.raw.rank else _("Highest in the main group")

    @cached_property
    def above(self) -> list[RatedModel]:
        return [model for model in self.shown.board.models if model.raw.rating > self.leader.raw.rating]

    @property
    def about_those_above(self) -> str:
        provisional = [model for model in self.above if model.connected]
        cut_off = [model for model in self.above if not model.connected]
        parts = []
        if provisional:
            message = ngettext(
                "%(names)s is rated higher, but provisional.",
                "%(names)s are rated higher, but provisional.",
                len(provisional),
            )
            parts.append(filled(message, names=names_of(provisional)))
        if cut_off:
            message = ngettext(
                "%(names)s is rated higher, but cut off from the main group.",
                "%(names)s are rated higher, but cut off from the main group.",
                len(cut_off),
            )
            parts.append(filled(message, names=names_of(cut_off)))
        return wording.sentences(*parts)

    @property
    def styled_leader(self) -> RatedModel | None:
        styled = [(model.style_controlled.rating, model) for model in self.field if model.style_controlled]
        return max(styled, key=lambda pair: pair[0])[1] if styled else None

    @cached_property
    def meetings(self) -> dict[str, Meeting]:
        """With every other model of the board, highest rated first."""
        others = (model for model in self.shown.board.models if model is not self.leader)
        return {model.model: Meeting(self.shown, self.leader, model) for model in others}

    @property
    def next_meeting(self) -> Meeting:
        return self.meetings[self.field[1].model]

    @property
    def lead(self) -> int:
        return points(self.leader.raw.rating) - points(self.field[1].raw.rating)

    @cached_property
    def unbeaten(self) -> list[Meeting]:
        return [meeting for meeting in self.meetings.values() if meeting.verdict != "a"]

    @property
    def clear(self) -> bool:
        """Every single test must agree, which errs no more often than one of them does."""
        return not self.unbeaten

    @cached_property
    def tested(self) -> bool:
        return any(meeting.raw and meeting.raw.difference for meeting in self.meetings.values())

    @cached_property
    def contenders(self) -> set[str]:
        """The leader, and those that the votes cannot put behind it. None while no test is possible."""
        if not self.tested:
            return set()
        return {self.leader.model, *(meeting.opponent.model for meeting in self.unbeaten if meeting.raw)}

    @property
    def answer(self) -> str:
        if self.shown.margins is None:
            return _("Cannot be told")
        return str(CLEAR if self.clear else CLOSE)

    @property
    def reason(self) -> str:
        if self.shown.margins is None:
            return wording.no_margins(self.shown)
        if self.clear:
            return self._why_clear()
        if not self.tested and self.next_meeting.early_stop is None:
            prompts = self.next_meeting.comparison.prompts if self.next_meeting.comparison else 0
            return wording.sentences(_("Cannot be told."), wording.too_few_prompts(prompts), self._outlook)
        return self._why_not_clear()

    @property
    def note(self) -> str:
        """Where the table seems to say otherwise, why."""
        if self.shown.margins is None:
            return ""
        if stop := self.next_meeting.early_stop:
            return wording.early_stop(stop)
        if self.clear:
            overlap = any(meeting.raw and meeting.raw.apart is False for meeting in self.meetings.values())
            about_overlap = wording.why_intervals_look_less_sure() if overlap else ""
            return wording.sentences(about_overlap, wording.unnamed_prompts(self.shown))
        ranked_rivals = [each.opponent for each in self.unbeaten if each.opponent.raw.rank]
        if self.leader.raw.rank and any(
            wording.lie_apart(self.leader.raw, each.raw) for each in ranked_rivals
        ):
            return wording.why_intervals_look_surer(self.shown, _("The rank bands"))
        if self.leader.raw.rank_worst == 1:
            return _("The rank bands look surer because they leave out the models that have no rank.")
        return ""

    def _why_clear(self) -> str:
        beaten = _("every other model") if len(self.meetings) > 1 else name_of(self.field[1])
        if self.shown.closed:
            reason = filled(_("It beat %(rivals)s by more than the luck of the prompts."), rivals=beaten)
        else:
            reason = filled(_("It beats %(rivals)s by more than the luck of the prompts."), rivals=beaten)
        if self.leader.style_controlled is None:
            return reason
        if all(meeting.styled and meeting.styled.verdict == "a" for meeting in self.meetings.values()):
            return wording.sentences(reason, _("That holds with style control too."))
        if any(meeting.early_stop for meeting in self.meetings.values()):
            return wording.sentences(reason, _("An early stop allows no verdict with style control."))
        return wording.sentences(reason, _("With style control, the votes cannot show that."))

    def _why_not_clear(self) -> str:
        ahead = [each.opponent for each in self.unbeaten if each.verdict == "b"]
        level = [each for each in self.unbeaten if each.raw and each.verdict == "unclear"]
        cut_off = [each.opponent for each in self.unbeaten if each.raw is None]
        parts: list[str] = []
        if ahead:
            parts.append(filled(_("The votes put %(names)s clearly ahead of it."), names=names_of(ahead)))
        if level:
            rivals = names_of([each.opponent for each in level], "or", wording.name_with_caveat)
            if self.shown.closed:
                parts.append(filled(_("The votes could not tell it from %(names)s."), names=rivals))
            else:
                parts.append(filled(_("The votes cannot tell it from %(names)s."), names=rivals))
        if cut_off:
            parts.append(
                filled(_("No chain of battles links it to %(names)s."), names=names_of(cut_off, "or"))
            )
        return wording.sentences(*parts, self._outlook)

    @property
    def _outlook(self) -> str:
        """About the nearest model below it that it has not beaten."""
        below = (
            each for each in self.unbeaten if each.opponent not in self.above and each.verdict == "unclear"
        )
        nearest = self.next_meeting if self.next_meeting.verdict == "unclear" else next(below, None)
        if nearest is None or nearest.comparison is None or nearest.early_stop:
            return ""
        gap = filled(_("the gap to %(name)s"), name=name_of(nearest.opponent))
        return wording.outlook(self.shown, nearest.comparison.raw, gap)


def headline(shown: Shown) -> Headline | None:
    """None until the board has votes."""
    connected = [model for model in shown.board.models if model.connected]
    if not connected:
        return None
    ranked = [model for model in connected if model.raw.rank]
    if connected[0].raw.rank or len(ranked) < 2:
        return Headline(shown, connected)
    return Headline(shown, ranked)
