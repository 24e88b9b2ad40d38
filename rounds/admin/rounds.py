"""The organisers' pages."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from battles.admin.gated import GatedAdmin
from battles.models import Dimension, Round
from battles.tasks import wake
from battles.visibility import changeable_dimensions, dimensions_for, models_for, organised_by
from humaneval_ratings.errors import InputError
from infra.admin_pages import FreezableAdmin, acting_user, task_page
from ratings.tables import rank_band
from ratings.tasks import publish_nightly
from rounds.admin.interim import interim_boards
from rounds.closing import release, stop_voting
from rounds.files import MAX_FILE_BYTES, load_round
from rounds.opening import hold_drafts, open_round
from rounds.plan import describe, plan_round
from rounds.progress import hindrances, round_progress


class FileForm(forms.Form):
    file = forms.FileField(help_text="A TOML file. It makes a draft, or rewrites the draft of the same name.")


@admin.register(Round)
class RoundAdmin(FreezableAdmin[Round]):
    list_display = ["name", "state", "private", "opened_at", "closed_at", "run_link"]
    filter_horizontal = ["contestants", "dimensions", "organisers"]
    ordering = ["-id"]
    fieldsets = [
        (None, {"fields": ["name", "description", "organisers"]}),
        ("What is compared", {"fields": ["contestants", "dimensions", "overall_set", "settings"]}),
        ("How", {"fields": ["battles_per_model", "votes_per_battle", "counting", "seed"]}),
        ("By whom", {"fields": ["voters", "qualification", "reveal", "private"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Round]:
        return organised_by(acting_user(request))

    def hold(self, row: Round) -> None:
        hold_drafts()

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if visible := {"contestants": models_for, "dimensions": dimensions_for}.get(db_field.name):
            kwargs["queryset"] = visible(acting_user(request))
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Round | None = None) -> tuple[str, ...]:
        frozen = super().get_readonly_fields(request, obj)
        return (*frozen, "contestants", "dimensions") if frozen else ()

    def has_delete_permission(self, request: HttpRequest, obj: Round | None = None) -> bool:
        return not (obj and obj.opened_at) and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Round, form: Any, change: bool) -> None:
        if obj.state == Round.State.DRAFT:  # later, only its organisers can change
            obj.save()

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not change:
            form.instance.organisers.add(acting_user(request))

    def response_post_save_add(self, request: HttpRequest, obj: Round) -> Any:
        return redirect("admin:run_round", obj.pk)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("file/", guarded(self.file_view), name="round_from_file"),
            path("<int:pk>/run/", guarded(self.run_view), name="run_round"),
            *super().get_urls(),
        ]

    @admin.display(description="")
    def run_link(self, round_: Round) -> str:
        label = "Plan" if round_.state == Round.State.DRAFT else "Progress"
        return format_html('<a href="{}">{}</a>', reverse("admin:run_round", args=[round_.pk]), label)

    def file_view(self, request: HttpRequest) -> HttpResponse:
        def load(form: FileForm) -> str:
            round_ = load_round(form.cleaned_data["file"].read(MAX_FILE_BYTES + 1), acting_user(request))
            return f"{round_} is a draft. See its plan before you open it."

        return task_page(request, "Round from a file", "battles.add_round", FileForm, load)

    def run_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        round_ = get_object_or_404(self.get_queryset(request), pk=pk)
        may_act = self.has_change_permission(request)
        if not (may_act if request.method == "POST" else self.has_view_permission(request)):
            raise PermissionDenied
        if request.method == "POST":
            self._take_step(request, round_)
            return redirect("admin:run_round", pk)
        context: dict[str, Any] = {"title": round_.name, "round": round_, "may_act": may_act}
        if round_.state == Round.State.DRAFT:
            plan = plan_round(round_)
            context |= {"plan": plan, "figures": describe(plan)}
        else:
            context |= {"progress": round_progress(round_), "hindrances": hindrances(round_)}
        if round_.opened_at and "ratings" in request.GET:
            context["boards"] = [
                (board, [(rank_band(model.raw), model) for model in board.models])
                for board in interim_boards(round_)
            ]
        return render(
            request, "admin/battles/round/run.html", self.admin_site.each_context(request) | context
        )

    def _take_step(self, request: HttpRequest, round_: Round) -> None:
        steps = {
            "open": lambda draft: open_round(plan_round(draft)),
            "close": stop_voting,
            "release": release,
        }
        step = request.POST.get("step", "")
        if step not in steps or "sure" not in request.POST:
            messages.error(request, "Tick the box to confirm.")
            return
        try:
            steps[step](round_)
        except InputError as error:
            messages.error(request, str(error))
            return
        self.log_change(request, round_, f"Took the step: {step}.")
        wake(publish_nightly)


@admin.register(Dimension)
class DimensionAdmin(GatedAdmin, FreezableAdmin[Dimension]):
    list_display = ["name", "criterion", "prompt_set"]
    list_select_related = ["prompt_set"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dimension]:
        return dimensions_for(acting_user(request))

    def hold(self, row: Dimension) -> None:
        hold_drafts()

    def has_change_permission(self, request: HttpRequest, obj: Dimension | None = None) -> bool:
        return self._is_theirs(request, obj) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Dimension | None = None) -> bool:
        return self._is_theirs(request, obj) and super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Dimension, form: Any, change: bool) -> None:
        if not change:
            obj.made_by = acting_user(request)
        obj.save()

    def _is_theirs(self, request: HttpRequest, dimension: Dimension | None) -> bool:
        return dimension is None or changeable_dimensions(acting_user(request)).contains(dimension)
