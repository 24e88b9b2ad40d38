from voting.admin import (
    assessments,
    comments,
    gold,
    invitations,
    participants,
    policy,
    reports,
    review,
    voters,
)

__all__ = [
    "assessments",
    "comments",
    "gold",
    "invitations",
    "participants",
    "policy",
    "reports",
    "review",
    "voters",
]
