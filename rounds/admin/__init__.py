from rounds.admin import dimensions, rounds

__all__ = ["dimensions", "rounds"]
