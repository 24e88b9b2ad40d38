"""Voters by score, and rulings on them."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html, format_html_join
from django.utils.timesince import timesince

from dumps.preview import preview_without, votes_in_rounds
from humaneval_ratings.errors import InputError
from infra.admin_pages import RecordAdmin, acting_user, staff_render
from voting.admin.rulings import RULING_ACTIONS, FindsByParticipant, Rules
from voting.models import Assessment, Ruling
from voting.quality.rulings import rulings_in_force
from voting.visibility import assessments_for

Chosen = QuerySet[Assessment]
MOST_GROUPS_LISTED = 30


class ConcernFilter(admin.SimpleListFilter):
    title = "concern"
    parameter_name = "group"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        concerning = assessments_for(acting_user(request)).exclude(concern="")
        groups = concerning.values_list("concern").annotate(size=Count("pk"))
        largest = groups.order_by("-size", "concern")[:MOST_GROUPS_LISTED]
        return [(concern, f"{concern} ({size:,})") for concern, size in largest]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() and "\0" in str(self.value()):
            return queryset.none()
        return queryset.filter(concern=self.value()) if self.value() else queryset


class RulingFilter(admin.SimpleListFilter):
    title = "ruling"
    parameter_name = "ruled"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return list(Ruling.Kind.choices)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(ruled=self.value()) if self.value() in Ruling.Kind.values else queryset


@admin.register(Assessment)
class AssessmentAdmin(Rules, RecordAdmin[Assessment]):
    list_display = ["who", "shown_score", "shown_weight", "votes", "concern", "ruling", "age"]
    list_filter = [ConcernFilter, RulingFilter]
    list_select_related = ["voter__user"]
    search_fields = ["voter__user__username", "token", "source", "concern"]
    fields = ["token", "shown_score", "shown_weight", "votes", "concern", "findings", "ruling", "assessed_at"]
    ordering = ["score", "-votes"]
    actions = ["preview", *RULING_ACTIONS]

    def get_queryset(self, request: HttpRequest) -> Chosen:
        kind = rulings_in_force().filter(token=OuterRef("token")).values("kind")
        return assessments_for(acting_user(request)).annotate(ruled=Subquery(kind))

    @admin.display(description="Assessed", ordering="assessed_at")
    def age(self, assessment: Assessment) -> str:
        return f"{timesince(assessment.assessed_at)} ago"

    @admin.display(description="Voter")
    def who(self, assessment: Assessment) -> str:
        return str(assessment)

    @admin.display(description="Score", ordering="score")
    def shown_score(self, assessment: Assessment) -> str:
        return f"{assessment.score:.2f}"

    @admin.display(description="Weight", ordering="weight")
    def shown_weight(self, assessment: Assessment) -> str:
        return f"{assessment.weight:.2f}"

    @admin.display(description="Ruling")
    def ruling(self, assessment: Any) -> str:
        return str(assessment.ruled or "-")

    @admin.display(description="Evidence")
    def findings(self, assessment: Assessment) -> str:
        rows = format_html_join("", '<tr><th scope="row">{}</th><td>{}</td></tr>', assessment.evidence)
        return format_html("<table>{}</table>", rows) if rows else "-"

    @admin.action(description="Preview the boards without them", permissions=["view"])
    def preview(self, request: HttpRequest, chosen: Chosen) -> HttpResponse | None:
        tokens = list(chosen.values_list("token", flat=True))
        try:
            preview = preview_without(tokens)
        except InputError as error:
            self.message_user(request, str(error), messages.WARNING)
            return None
        who = chosen.get() if len(tokens) == 1 else f"{len(tokens):,} voters"
        context = {
            "title": f"The boards without {who}",
            "preview": preview,
            "in_rounds": votes_in_rounds(tokens),
        }
        return staff_render(request, "admin/board_preview.html", context)


@admin.register(Ruling)
class RulingAdmin(FindsByParticipant, RecordAdmin[Ruling]):
    list_display = [
        "token",
        "kind",
        "reason",
        "made_by",
        "made_at",
        "lifted_by",
        "lifted_at",
        "lifted_because",
    ]
    list_filter = ["kind"]
    list_select_related = ["made_by", "lifted_by"]
    search_fields = ["token"]
    ordering = ["-id"]
