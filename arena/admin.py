from typing import Any

import allauth.mfa.admin  # noqa: F401  (its page is replaced below)
from allauth.mfa.models import Authenticator
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

import ratings.own_pages_admin  # noqa: F401  (Django looks only for modules named admin)
from infra.admin_pages import RecordAdmin, TickBoxes

admin.site.unregister([Authenticator, Group, User])


@admin.register(User)
class UserAdmin(TickBoxes[User], auth_admin.UserAdmin):  # type: ignore[type-arg]
    pass


@admin.register(Group)
class GroupAdmin(TickBoxes[Group], auth_admin.GroupAdmin):
    pass


@admin.register(Authenticator)
class AuthenticatorAdmin(RecordAdmin[Authenticator]):
    """An admin can remove the factors of someone who has lost them, and never sees their secrets."""

    fields = list_display = ("user", "type", "created_at", "last_used_at")
    search_fields = ("user__username",)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)
