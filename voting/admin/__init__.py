from voting.admin import (
    assessments,
    comments,
    consent_texts,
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
    "consent_texts",
    "gold",
    "invitations",
    "participants",
    "policy",
    "reports",
    "review",
    "voters",
]
