import re
import secrets

from django.db.models import UniqueConstraint

TOKEN_LENGTH = 24


def new_token() -> str:
    """A public id. It is random, so it tells nothing about order, time or authorship."""
    return secrets.token_hex(TOKEN_LENGTH // 2)


def is_token(text: str) -> bool:
    return re.fullmatch(f"[0-9a-f]{{{TOKEN_LENGTH}}}", text) is not None


def unique_token(table: str) -> UniqueConstraint:
    """For large tables. With `unique=True`, PostgreSQL would get a second index, for LIKE."""
    return UniqueConstraint(fields=["token"], name=f"unique_{table}_token")
