from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from battles.models import Output, Prompt
from battles.takedowns import take_down
from infra.admin_pages import acting_user, ask_for_reason


class TakesDown(admin.ModelAdmin[Any]):
    """Adds the `take_down` action, for staff who may review or delete outputs."""

    def has_take_down_permission(self, request: HttpRequest) -> bool:
        return any(request.user.has_perm(f"battles.{right}_output") for right in ("change", "delete"))

    def texts_of(self, chosen: QuerySet[Any]) -> Sequence[Prompt | Output]:
        return list(chosen)

    @admin.action(description="Take down: erase the text for good", permissions=["take_down"])
    def take_down(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
        texts = self.texts_of(chosen)
        reason = ask_for_reason(
            request,
            f"Take down {len(texts)} text{'' if len(texts) == 1 else 's'}",
            "This cannot be undone. A prompt's outputs are erased with it, and so are copies. Votes stay. "
            "The log keeps your name and reason. If a published dump has the text, an admin must withdraw "
            "that file too, under Dump files.",
        )
        if not isinstance(reason, str):
            return reason
        for text in texts:
            take_down(text, acting_user(request), reason)
        self.message_user(request, f"Taken down: {len(texts)}.")
        return None
