from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from dumps.models import DATA_FILES, Dump, DumpFile, Source
from dumps.retention import withdraw
from infra.admin_pages import RecordAdmin, ask_for_reason

KEPT_FOR_GOOD = "part of the record, which pages and the API show too. Only .jsonl files can be withdrawn."
NOT_ERASED = "No longer served, but the file store refused to erase. The next publication tries again."


@admin.register(Dump)
class DumpAdmin(RecordAdmin[Dump]):
    list_display = ["name", "cutoff"]
    fields = ["name", "cutoff"]


@admin.register(Source)
class SourceAdmin(RecordAdmin[Source]):
    list_display = ["name", "in_open_arena", "reweigh", "created_at"]
    fields = ["name", "credit", "reweigh", "in_open_arena", "created_at"]
    readonly_fields = ["name", "in_open_arena", "created_at"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("dumps.change_source")


@admin.register(DumpFile)
class DumpFileAdmin(RecordAdmin[DumpFile]):
    list_display = ["name", "dump", "size", "withdrawn_at", "withdrawal_reason", "expired_at", "erased"]
    list_filter = ["name"]
    list_select_related = ["dump"]
    ordering = ["-id"]
    actions = ["withdraw_files"]

    def has_withdraw_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("dumps.delete_dumpfile")

    @admin.action(description="Withdraw: erase the file, on the record", permissions=["withdraw"])
    def withdraw_files(self, request: HttpRequest, chosen: QuerySet[DumpFile]) -> HttpResponse | None:
        if kept := chosen.exclude(DATA_FILES).first():
            self.message_user(request, f"Nothing was withdrawn. {kept} is {KEPT_FOR_GOOD}", messages.ERROR)
            return None
        explanation = (
            "This cannot be undone. The downloads page will show the date and your reason to everyone."
        )
        reason = ask_for_reason(request, f"Withdraw {len(chosen)} published files", explanation)
        if not isinstance(reason, str):
            return reason
        if not withdraw(chosen, reason):
            self.message_user(request, NOT_ERASED, messages.WARNING)
        for file in chosen:
            self.log_change(request, file, f"Withdrawn from {file.dump}: {reason}")
        return None
