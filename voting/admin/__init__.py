from voting.admin import gold, invitations, policy, reports, voters

__all__ = ["gold", "invitations", "policy", "reports", "voters"]
