"""Making tokens, and knowing a request by one."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from humaneval_ratings.errors import InputError
from remote.models import Token

USUAL_DAYS, MOST_DAYS = 90, 730
# How stale "last used" may be, so that few requests have to write it.
NOTED_EVERY = timedelta(minutes=10)


def issue(token: Token, days: int) -> str:
    """Store an unsaved token, and return its secret, which nothing can show again."""
    if not (token.user.is_staff and token.user.is_active):
        raise InputError(f"{token.user} is not an active member of staff.")
    if not 1 <= days <= MOST_DAYS:
        raise InputError(f"A token lasts from 1 to {MOST_DAYS} days.")
    token.expiry_date = timezone.now() + timedelta(days=days)
    secret: str = Token.objects.assign_key(token)
    token.save()
    return secret


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise AuthenticationFailed("Send a token, in the header Authorization: Bearer TOKEN.")
        token = _matching(secret.strip())
        if token is None:
            raise AuthenticationFailed("This arena does not know that token.")
        if token.revoked:
            raise AuthenticationFailed("That token was revoked.")
        if token.has_expired:
            raise AuthenticationFailed(f"That token expired on {token.expiry_date:%Y-%m-%d}.")
        if not (token.user.is_active and token.user.is_staff):
            raise AuthenticationFailed("That token's user is no longer an active member of staff.")
        now = timezone.now()
        if token.last_used_at is None or abs(now - token.last_used_at) > NOTED_EVERY:
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def _matching(secret: str) -> Token | None:
    token = Token.objects.select_related("user").filter(prefix=secret.partition(".")[0]).first()
    return token if isinstance(token, Token) and token.is_valid(secret) else None
