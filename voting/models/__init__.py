from voting.models.assessments import Assessment, Ruling
from voting.models.consents import Agreement, ConsentText
from voting.models.gold import GoldTask
from voting.models.invitations import Invitation, Participant
from voting.models.policy import QualityPolicy
from voting.models.questions import Question
from voting.models.reports import Report
from voting.models.votes import Comment, Eligibility, FrozenWeight, Showing, Side, Vote, Voter, Winner

__all__ = [
    "Agreement",
    "Assessment",
    "Comment",
    "ConsentText",
    "Eligibility",
    "FrozenWeight",
    "GoldTask",
    "Invitation",
    "Participant",
    "QualityPolicy",
    "Question",
    "Report",
    "Ruling",
    "Showing",
    "Side",
    "Vote",
    "Voter",
    "Winner",
]
