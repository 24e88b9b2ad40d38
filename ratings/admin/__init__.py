from ratings.admin import rounds

__all__ = ["rounds"]
