"""Recognising a signed-in voter with prepared statements. Django's own two queries are a sixth of a vote."""

from datetime import datetime

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from infra.statements import compiled


def recognise(request: HttpRequest) -> None:
    """Set `request.user` where the session is plainly valid. Every other case is left to Django."""
    session = request.session
    if session.accessed or not session.session_key:
        return
    stored = _session(session.session_key)
    if not stored or stored[0][1] <= timezone.now():
        return
    data = session.decode(stored[0][0])
    if data.get(auth.BACKEND_SESSION_KEY) not in settings.AUTHENTICATION_BACKENDS:
        return
    for user in _active_user(int(data[auth.SESSION_KEY])):
        if constant_time_compare(data.get(auth.HASH_SESSION_KEY, ""), user.get_session_auth_hash()):
            request.user = user


@compiled
def _session(key: str) -> QuerySet[Session, tuple[str, datetime]]:
    return Session.objects.filter(session_key=key).values_list("session_data", "expire_date")


@compiled
def _active_user(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id, is_active=True)
