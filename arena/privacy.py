from django.utils.crypto import salted_hmac


def hashed_cache_key(key: str, prefix: str, version: int) -> str:
    """Rate limits are keyed by IP address, and none may be stored. The hash needs the secret key to test."""
    return salted_hmac("arena.cache", f"{prefix}:{version}:{key}", algorithm="sha256").hexdigest()
