from voting.admin import gold, policy, reports, voters

__all__ = ["gold", "policy", "reports", "voters"]
