"""The curators' queue of voters' reports. It never says who made one."""

from collections.abc import Callable, Sequence
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from battles.admin.takedowns import TakesDown
from battles.admin.turns import show_content
from battles.models import Output, Prompt
from infra.admin_pages import RecordAdmin, acting_user
from voting.models import Report
from voting.reports import close_reports, uphold_reports
from voting.visibility import reports_for


class OpenFilter(admin.SimpleListFilter):
    title = "state"
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("open", "Open"), ("closed", "Closed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(closed_at__isnull=self.value() == "open") if self.value() else queryset


@admin.register(Report)
class ReportAdmin(TakesDown, RecordAdmin[Report]):
    list_display = ["__str__", "kind", "about", "short_note", "state", "closed_at", "closed_by"]
    list_filter = [OpenFilter, "kind"]
    list_select_related = ["showing__prompt", "output__contestant", "closed_by"]
    fields = ["kind", "note", "about", "question", "content", "state", "closed_at", "closed_by"]
    ordering = ["-id"]
    actions = ["uphold", "dismiss", "take_down"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return reports_for(acting_user(request))

    def has_decide_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("voting.change_report")

    def texts_of(self, chosen: QuerySet[Report]) -> Sequence[Prompt | Output]:
        return list({report.output or report.showing.prompt for report in chosen})

    @admin.display(description="About")
    def about(self, report: Report) -> str:
        whose = f"{report.output.contestant}'s answer to" if report.output else "The prompt"
        return f"{whose} “{report.showing.prompt}”"

    @admin.display(description="State")
    def state(self, report: Report) -> str:
        return report.get_outcome_display() or ("Closed" if report.closed_at else "Open")

    @admin.display(description="Note")
    def short_note(self, report: Report) -> str:
        return Truncator(report.note).chars(80)

    @admin.display(description="Prompt")
    def question(self, report: Report) -> str:
        return show_content(report.showing.prompt)

    @admin.display(description="Output")
    def content(self, report: Report) -> str:
        return show_content(report.output) if report.output else "-"

    @admin.action(description="Uphold: take the text out of play, and close", permissions=["decide"])
    def uphold(self, request: HttpRequest, chosen: QuerySet[Report]) -> None:
        self._decide(request, chosen, uphold_reports, "upheld")

    @admin.action(description="Dismiss: leave the text as it is, and close", permissions=["decide"])
    def dismiss(self, request: HttpRequest, chosen: QuerySet[Report]) -> None:
        self._decide(request, chosen, close_reports, "dismissed")

    def _decide(
        self, request: HttpRequest, chosen: QuerySet[Report], decide: Callable[..., int], done: str
    ) -> None:
        closed = chosen.exclude(closed_at=None).count()
        earlier = f" Closed before, and left as they were: {closed}." if closed else ""
        self.message_user(request, f"Reports {done}: {decide(chosen, acting_user(request))}.{earlier}")
