import secrets

TOKEN_LENGTH = 24


def new_token() -> str:
    """A public id. It is random, so it tells nothing about order, time or authorship."""
    return secrets.token_hex(TOKEN_LENGTH // 2)
