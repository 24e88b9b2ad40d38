from typing import Any

import allauth.mfa.admin  # noqa: F401  (its page is replaced below)
from allauth.mfa.models import Authenticator
from django.contrib import admin
from django.http import HttpRequest

from infra.admin_pages import RecordAdmin

admin.site.unregister(Authenticator)


@admin.register(Authenticator)
class AuthenticatorAdmin(RecordAdmin[Authenticator]):
    """An admin can remove the factors of someone who has lost them, and never sees their secrets."""

    fields = list_display = ("user", "type", "created_at", "last_used_at")
    search_fields = ("user__username",)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)
