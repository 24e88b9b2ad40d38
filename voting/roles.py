"""The staff role that curates content, and sees neither voters nor endpoints."""

from typing import Any

from django.contrib.auth.models import Group, Permission

CURATORS = "Curators"
CURATOR_RIGHTS = {
    ("battles", "prompt"): ("view", "add", "change"),
    ("battles", "promptset"): ("view", "add", "change"),
    ("battles", "category"): ("view", "add", "change"),
    ("battles", "tag"): ("view", "add", "change", "delete"),
    ("battles", "output"): ("view", "add", "change"),
    ("battles", "translation"): ("view", "add", "change", "delete"),
    ("voting", "report"): ("view", "change"),
}


def create_curator_role(**signal: Any) -> None:
    """Run after each app's migration. An existing group keeps whatever rights an admin has given it."""
    wanted = [f"{right}_{table}" for (_, table), rights in CURATOR_RIGHTS.items() for right in rights]
    apps = {app for app, _ in CURATOR_RIGHTS}
    permissions = Permission.objects.filter(content_type__app_label__in=apps, codename__in=wanted)
    if permissions.count() == len(wanted):  # Django creates them app by app
        group, created = Group.objects.get_or_create(name=CURATORS)
        if created:
            group.permissions.set(permissions)
