from voting.admin import assessments, gold, invitations, policy, reports, voters

__all__ = ["assessments", "gold", "invitations", "policy", "reports", "voters"]
