"""Staff roles: curators look after content, and organisers run rounds. Neither sees voters or endpoints."""

from typing import Any

from django.contrib.auth.models import Group, Permission

CURATORS, ORGANISERS = "Curators", "Organisers"
ROLES = {
    CURATORS: {
        ("battles", "prompt"): ("view", "add", "change"),
        ("battles", "promptset"): ("view", "add", "change"),
        ("battles", "category"): ("view", "add", "change"),
        ("battles", "tag"): ("view", "add", "change", "delete"),
        ("battles", "contestant"): ("view", "change"),
        ("battles", "output"): ("view", "add", "change"),
        ("battles", "translation"): ("view", "add", "change", "delete"),
        ("voting", "report"): ("view", "change"),
        ("voting", "comment"): ("view",),
    },
    ORGANISERS: {
        ("battles", "round"): ("view", "add", "change", "delete"),
        ("battles", "dimension"): ("view", "add", "change"),
        ("voting", "invitation"): ("view", "add", "change"),
    },
}


def create_roles(**signal: Any) -> None:
    """Run after each app's migration. An existing group keeps whatever rights an admin has given it."""
    for name, tables in ROLES.items():
        wanted = [f"{right}_{table}" for (_, table), rights in tables.items() for right in rights]
        apps = {app for app, _ in tables}
        permissions = Permission.objects.filter(content_type__app_label__in=apps, codename__in=wanted)
        if permissions.count() == len(wanted):  # Django creates them app by app
            group, created = Group.objects.get_or_create(name=name)
            if created:
                group.permissions.set(permissions)
