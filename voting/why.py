"""Asking voters why: the reasons on offer, and what a ballot says of them."""

from dataclasses import dataclass, field

from django.conf import settings
from django.utils.translation import gettext, gettext_noop

from battles.models import Dimension, Round
from battles.reasons import listed_reasons
from voting.models import Showing
from voting.models.votes import LONGEST_COMMENT

# Those of the default setting. Any others are shown as they were typed.
TRANSLATED_REASONS = (
    gettext_noop("Accuracy"),
    gettext_noop("Following the prompt"),
    gettext_noop("Completeness"),
    gettext_noop("Style"),
)


@dataclass(frozen=True)
class Asking:
    reasons: list[str]
    required: bool
    longest_comment: int = LONGEST_COMMENT

    @property
    def labelled(self) -> list[tuple[str, str]]:
        return [(name, reason_name(name)) for name in self.reasons]


@dataclass(frozen=True)
class Why:
    reasons: list[str] = field(default_factory=list)
    comment: str = ""


class WhyError(Exception):
    """The ballot cannot be taken as it is. The text is for the voter."""


def reason_name(reason: str) -> str:
    """As voters read it."""
    return gettext(reason) if reason in TRANSLATED_REASONS else reason


def offered_reasons(round_: Round | None, dimension: Dimension | None) -> list[str]:
    if round_ and round_.ask_why == Round.AskWhy.NEVER:
        return []
    chosen = (dimension and dimension.reasons) or (round_ and round_.reasons)
    return listed_reasons(chosen) if chosen else list(settings.ARENA_REASONS)


def asking(showing: Showing) -> Asking | None:
    """By where the voter is and not by the battle's round, so that a gold task looks like the rest."""
    round_ = showing.round
    if showing.ad_hoc or (round_.ask_why == Round.AskWhy.NEVER if round_ else not settings.ARENA_REASONS):
        return None
    required = round_ is not None and round_.ask_why == Round.AskWhy.REQUIRED
    return Asking(offered_reasons(round_, showing.battle.dimension), required)


def read_why(showing: Showing, tapped: list[str], typed: str) -> Why:
    """What was not on offer is dropped: the page may be older than a change of the setting."""
    if not (tapped or typed or showing.round_id) or (asked := asking(showing)) is None:
        return Why()
    comment = "\n".join(typed.replace("\0", "").splitlines()).strip()
    if len(comment) > LONGEST_COMMENT:
        message = gettext("Your vote was not stored. A comment may have at most %(limit)d characters.")
        raise WhyError(message % {"limit": LONGEST_COMMENT})
    reasons = [name for name in asked.reasons if name in tapped]
    if asked.required and not (reasons or comment):
        raise WhyError(gettext("Please say why first, and then vote."))
    return Why(reasons, comment)
