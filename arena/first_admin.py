"""The link that creates the first admin. Only someone who can read the server's output has it."""

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.crypto import salted_hmac


def setup_token() -> str | None:
    """None once there is an admin."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("arena.first_admin", "", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str | None:
    token = setup_token()
    return reverse("first_admin", args=[token]) if token else None
