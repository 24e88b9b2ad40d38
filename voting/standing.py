"""What a voter is told about their own progress. It is the same whether they pass, fail or are excluded."""

from dataclasses import dataclass

from django.utils import timezone

from battles.models import Round
from voting.eligibility import Window, provisional_window
from voting.models import Voter
from voting.qualification import must_qualify


@dataclass(frozen=True)
class Standing:
    votes_cast: int
    window: Window | None
    qualifying_votes_left: int
    is_guest: bool = False

    @property
    def votes_left(self) -> int:
        """Before their votes can count."""
        return max(self.window.votes_left if self.window else 0, self.qualifying_votes_left)


def standing(voter: Voter, round_: Round | None = None) -> Standing:
    left = 0
    if voter.qualification == Voter.Qualification.PENDING and must_qualify(voter.policy, round_):
        left = max(voter.policy.qualifying_tasks - voter.qualifying_answers, 1)
    return Standing(voter.votes_cast, provisional_window(voter, timezone.now()), left, voter.is_guest)
