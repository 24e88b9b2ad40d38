from voting.admin import reports, voters

__all__ = ["reports", "voters"]
