from voting.models.questions import Question
from voting.models.reports import Report
from voting.models.votes import Eligibility, Showing, Side, Vote, Voter, Winner

__all__ = ["Eligibility", "Question", "Report", "Showing", "Side", "Vote", "Voter", "Winner"]
