from rounds.admin import rounds

__all__ = ["rounds"]
