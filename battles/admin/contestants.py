from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse

from battles.admin.cards import CARD_FIELDSET, CardUpload, ContestantForm
from battles.admin.discards import Discards
from battles.admin.generation import report_trial
from battles.admin.imports import upload_view
from battles.generation.missing import reachable_models
from battles.models import Contestant, Modality
from battles.models.contestants import EXCEPTION_FIELDS
from battles.review import reinstate_models, retire_models, save_contestant
from battles.visibility import models_for, outputs_for
from infra.admin_pages import FreezableAdmin, acting_user
from voting.gold.serving import stalled_tasks


@admin.register(Contestant)
class ContestantAdmin(Discards, FreezableAdmin[Contestant]):
    form = ContestantForm
    from_output = "contestant"
    list_display = ["name", "maker", "licence", "output_count", "entered_at", "retired_at"]
    list_filter = [("retired_at", admin.EmptyFieldListFilter), "maker", "open_weights"]
    search_fields = ["name", "maker"]
    readonly_fields = ["entered_at", "retired_at"]
    ordering = ["name"]
    actions = ["generate", "test_connection", "retire", "reinstate"]
    fieldsets = [
        (None, {"fields": ["name", "maker", "licence", "aliases", "unreleased", "entered_at", "retired_at"]}),
        CARD_FIELDSET,
        (
            "Generation",
            {"fields": ["endpoint", "api_name", "produces", "sees_images", "hears_audio", "answers_ad_hoc"]},
        ),
        (
            "Exceptions",
            {
                "fields": EXCEPTION_FIELDS,
                "description": "For settings that the model cannot take. Exceptions are shown publicly. "
                "They and the API name are fixed once it has generated an output.",
            },
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Contestant]:
        user = acting_user(request)
        # A subquery, as a join would sort every output, and again to count the pages.
        outputs = outputs_for(user).filter(contestant=OuterRef("pk"))
        total = outputs.values("contestant").annotate(total=Count("id")).values("total")
        return models_for(user).annotate(output_total=Coalesce(Subquery(total), 0))

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(upload_view)
        return [path("import/", view, {"form_class": CardUpload}, "import_cards"), *super().get_urls()]

    def get_fieldsets(self, request: HttpRequest, obj: Contestant | None = None) -> Any:
        """Curators edit names, aliases and cards, and do not see endpoints."""
        if request.user.has_perm("battles.view_endpoint"):
            return super().get_fieldsets(request, obj)
        return [(None, {"fields": ["name", "maker", "licence", "aliases"]}), CARD_FIELDSET]

    def save_model(self, request: HttpRequest, obj: Contestant, form: Any, change: bool) -> None:
        renamed = bool({"name", "maker", "aliases"} & set(form.changed_data))

        def warn(held: int) -> None:
            if held:
                self.message_user(request, f"Outputs now held for review: {held:,}.", messages.WARNING)

        save_contestant(obj, names_changed=renamed, afterwards=warn)

    def has_generate_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("battles.add_generationjob")

    @admin.action(description="Test the connection", permissions=["generate"])
    def test_connection(self, request: HttpRequest, chosen: QuerySet[Contestant]) -> None:
        for contestant in chosen:
            if contestant.endpoint and contestant.produces == Modality.TEXT:
                report_trial(request, contestant)
            else:
                messages.warning(
                    request, f"No call was made to {contestant}: it is no text model with an endpoint."
                )

    def has_retire_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perms(["battles.add_contestant", "battles.change_contestant"])

    def has_delete_permission(self, request: HttpRequest, obj: Contestant | None = None) -> bool:
        return not (obj and obj.entered_at) and super().has_delete_permission(request, obj)

    @admin.display(description="Outputs", ordering="output_total")
    def output_count(self, contestant: Any) -> int:
        return int(contestant.output_total)

    @admin.action(description="Generate missing outputs…", permissions=["generate"])
    def generate(self, request: HttpRequest, chosen: QuerySet[Contestant]) -> HttpResponse | None:
        ids = ",".join(str(model.pk) for model in reachable_models().filter(pk__in=chosen.values("pk")))
        if not ids:
            self.message_user(request, "None of these is an active model with an endpoint.", messages.ERROR)
            return None
        return redirect(reverse("admin:battles_generationjob_add", query={"contestants": ids}))

    @admin.action(description="Retire: no new battles, and the record stays", permissions=["retire"])
    def retire(self, request: HttpRequest, chosen: QuerySet[Contestant]) -> None:
        before = stalled_tasks().count()
        self.message_user(request, f"Models retired: {retire_models(chosen)}.")
        if stalled := stalled_tasks().count() - before:
            remedy = "Under Gold tasks, “Let models in play stand in” brings written ones back."
            messages.warning(
                request, f"Gold tasks that named them, and are now out of service: {stalled}. {remedy}"
            )

    @admin.action(description="Bring back from retirement", permissions=["retire"])
    def reinstate(self, request: HttpRequest, chosen: QuerySet[Contestant]) -> None:
        self.message_user(request, f"Models brought back: {reinstate_models(chosen)}.")
