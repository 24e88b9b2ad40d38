"""What stands under an unjudged ad hoc battle: the box for a follow-up, and how the last one failed."""

from dataclasses import dataclass

from voting.ad_hoc import asking, conversations, quotas
from voting.ad_hoc.conversations import Draft
from voting.ad_hoc.forms import FollowUpForm
from voting.models import Showing


@dataclass(frozen=True)
class FollowUp:
    form: FollowUpForm
    trouble: str
    closed: str | None
    left: int
    draft: Draft | None  # of one that was stopped

    @classmethod
    def under(cls, showing: Showing) -> "FollowUp":
        last = conversations.latest_follow_up(showing)
        if last is None or last.is_pending or last.showing_id:
            return cls.sent(showing, FollowUpForm())
        form = FollowUpForm(initial={"text": conversations.text_to_ask_again(last)})
        return cls.sent(showing, form, conversations.what_went_wrong(last), Draft.of(last))

    @classmethod
    def sent(
        cls, showing: Showing, form: FollowUpForm, trouble: str = "", draft: Draft | None = None
    ) -> "FollowUp":
        closed = asking.why_no_follow_up(showing) or asking.why_closed(showing.voter)
        return cls(form, trouble, closed, quotas.questions_left(showing.voter), draft)
