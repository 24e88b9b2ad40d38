from collections import defaultdict
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from dumps.models import DATA_FILES, Dump, DumpFile, Source
from dumps.retention import allow_again, with_copies, withdraw
from infra.admin_pages import RecordAdmin, ask_for_reason

KEPT_FOR_GOOD = "part of the record, which pages and the API show too. Only .jsonl files can be withdrawn."
NOT_ERASED = "No longer served, but the file store refused to erase. The next publication tries again."
WHAT_WITHDRAWING_DOES = (
    "This cannot be undone. The downloads page will show the date and your reason to everyone. "
    "Later dumps leave a file out only while its bytes stay the same, so take down any text that must go."
)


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
    list_display = [
        "name",
        "dump",
        "size",
        "withdrawn_at",
        "withdrawal_reason",
        "barred",
        "expired_at",
        "erased",
    ]
    list_filter = ["name"]
    exclude = ["blob"]
    list_select_related = ["dump"]
    ordering = ["-id"]
    actions = ["withdraw_files", "allow_files_again"]

    def has_withdraw_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("dumps.delete_dumpfile")

    @admin.action(description="Withdraw: erase the file, on the record", permissions=["withdraw"])
    def withdraw_files(self, request: HttpRequest, chosen: QuerySet[DumpFile]) -> HttpResponse | None:
        if kept := chosen.exclude(DATA_FILES).first():
            self.message_user(request, f"Nothing was withdrawn. {kept} is {KEPT_FOR_GOOD}", messages.ERROR)
            return None
        covered = with_copies(chosen).filter(withdrawn_at=None).select_related("dump")
        explanation = " ".join([WHAT_WITHDRAWING_DOES, *_other_dumps(covered.exclude(pk__in=chosen))])
        reason = ask_for_reason(request, f"Withdraw {len(chosen)} published files", explanation)
        if not isinstance(reason, str):
            return reason
        withdrawn = list(covered)
        only_barred = list(with_copies(chosen).filter(barred=False, size__gt=0).exclude(withdrawn_at=None))
        if not withdraw(chosen, reason):
            self.message_user(request, NOT_ERASED, messages.WARNING)
        for file in withdrawn:
            self.log_change(request, file, f"Withdrawn from {file.dump}: {reason}")
        for file in only_barred:
            self.log_change(request, file, f"Barred from later dumps: {reason}")
        return None

    @admin.action(description="Let later dumps publish a withdrawn file again", permissions=["withdraw"])
    def allow_files_again(self, request: HttpRequest, chosen: QuerySet[DumpFile]) -> None:
        allowed = allow_again(chosen)
        for file in allowed:
            self.log_change(request, file, "Allowed in later dumps")
        if names := sorted({file.name for file in allowed}):
            self.message_user(request, f"Later dumps will publish {', '.join(names)} again.")
        else:
            self.message_user(request, "None of these files is barred from later dumps.", messages.WARNING)


def _other_dumps(copies: QuerySet[DumpFile]) -> list[str]:
    dumps = defaultdict(list)
    for name, dump in copies.values_list("name", "dump__name"):
        dumps[name].append(dump)
    return [
        f"The same {name} is also withdrawn from {', '.join(dump_names)}."
        for name, dump_names in dumps.items()
    ]
