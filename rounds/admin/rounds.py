"""The organisers' pages."""

from functools import partial
from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from battles.admin.gated import GatedAdmin
from battles.models import Dimension, Round
from battles.models.rounds import SHARED_FIELDS
from battles.tasks import wake
from battles.visibility import changeable_dimensions, dimensions_for, models_for, organised_by, parts_of
from humaneval_ratings.errors import InputError
from infra.admin_pages import FreezableAdmin, TickBoxes, acting_user, staff_render, task_page
from infra.site_address import site_address
from ratings.round_results import results_name, zip_results
from ratings.tables import rank_band
from ratings.tasks import publish_nightly
from remote.studies import may_start
from rounds.admin.extending import ExtensionForm
from rounds.admin.interim import interim_boards
from rounds.advice import describe, needed_for, read_difference, warnings
from rounds.closing import release, stop_voting
from rounds.contests import verdicts_of
from rounds.extending import secret_told_by
from rounds.files import MAX_FILE_BYTES, load_round
from rounds.opening import hold_drafts, open_round
from rounds.plan import Plan, plan_round
from rounds.progress import hindrances, round_progress
from rounds.protocol import protocol_of
from voting.invitations import is_accepting, join_path
from voting.models import Participant
from voting.participants import has_finished
from voting.visibility import invitations_for

MOST_VOTES_RATED_UNASKED = 5000


class FileForm(forms.Form):
    file = forms.FileField(help_text="A TOML file. It makes a draft, or rewrites the draft of the same name.")


def _needed(plan: Plan, difference: str) -> str:
    try:
        return needed_for(plan, read_difference(difference)) if difference else ""
    except InputError as error:
        return str(error)


def _invited(request: HttpRequest, round_: Round) -> dict[str, object]:
    if not request.user.has_perm("voting.view_invitation"):
        return {}
    invitations = invitations_for(acting_user(request)).filter(round=round_).select_related("original")
    originals = (each.original or each for each in invitations)
    people = Participant.objects.filter(invitation__in=invitations).select_related("invitation")
    return {
        "links": [site_address(request) + join_path(each) for each in originals if is_accepting(each)],
        "joined": len(people),
        "finished": sum(map(has_finished, people)),
    }


@admin.register(Round)
class RoundAdmin(TickBoxes[Round], FreezableAdmin[Round]):
    list_display = ["name", "first_round", "state", "private", "opened_at", "closed_at", "run_link"]
    list_select_related = ["first_round"]
    ordering = ["-id"]
    fieldsets = [
        (None, {"fields": ["name", "description", "organisers"]}),
        ("What is compared", {"fields": ["contestants", "dimensions", "overall_set", "settings"]}),
        ("Against whom", {"fields": ["extends", "opponents", "baseline"]}),
        ("How", {"fields": ["battles_per_model", "votes_per_battle", "counting", "seed"]}),
        ("Why", {"fields": ["ask_why", "reasons"]}),
        ("Until when", {"fields": ["stop", "margin", "close", "close_at"]}),
        ("By whom", {"fields": ["voters", "qualification", "reveal", "private"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Round]:
        return organised_by(acting_user(request))

    def hold(self, row: Round) -> None:
        hold_drafts()

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        gates = {"contestants": models_for, "opponents": models_for, "dimensions": dimensions_for}
        if visible := gates.get(db_field.name):
            kwargs["queryset"] = visible(acting_user(request))
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "baseline":
            kwargs["queryset"] = models_for(acting_user(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Round | None = None) -> tuple[str, ...]:
        fixed = ["extends"]
        if frozen := super().get_readonly_fields(request, obj):
            fixed += [*frozen, "contestants", "opponents", "dimensions"]
        if obj and obj.first_round_id:
            fixed += [*SHARED_FIELDS, "dimensions", "organisers"]
        else:
            fixed.append("opponents")
        return tuple(dict.fromkeys(fixed))

    def has_delete_permission(self, request: HttpRequest, obj: Round | None = None) -> bool:
        if obj and (obj.opened_at or obj.battles.exists()):  # a draft with battles is being opened
            return False
        return super().has_delete_permission(request, obj)

    def save_model(self, request: HttpRequest, obj: Round, form: Any, change: bool) -> None:
        if obj.state == Round.State.DRAFT:  # later, only its organisers can change
            obj.save()

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        round_ = form.instance
        if round_.state == Round.State.DRAFT and round_.baseline and not round_.first_round_id:
            round_.contestants.add(round_.baseline)
        if not change:
            round_.organisers.add(acting_user(request))

    def response_post_save_add(self, request: HttpRequest, obj: Round) -> Any:
        return redirect("admin:run_round", obj.pk)

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("file/", guarded(self.file_view), name="round_from_file"),
            path("<int:pk>/run/", guarded(self.run_view), name="run_round"),
            path("<int:pk>/extend/", guarded(self.extend_view), name="extend_round"),
            path("<int:pk>/export/", guarded(require_POST(self.export_view)), name="export_round"),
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
            context |= {"plan": plan, "figures": describe(plan), "warnings": warnings(plan)}
            context["needed"] = _needed(plan, request.GET.get("difference", ""))
        else:
            context |= {
                "progress": round_progress(round_),
                "hindrances": hindrances(round_),
                "protocol": protocol_of(round_),
                "verdicts": verdicts_of(round_),
                "results": results_name(round_),
                "may_extend": self.has_add_permission(request),
                "may_upload": may_start(acting_user(request)),
                **_invited(request, round_),
                "unreleasable": not round_.is_public and secret_told_by(round_),
                "parts": parts_of(round_).exclude(pk=round_.pk).only("name"),
            }
        quick = round_.opened_at and 0 < context["progress"].votes_counted <= MOST_VOTES_RATED_UNASKED
        context["rated"] = "ratings" in request.GET or (
            round_.opened_at and not context["progress"].votes_counted
        )
        if round_.opened_at and (quick or "ratings" in request.GET):
            context["boards"] = [
                (board, [(rank_band(model.raw), model) for model in board.models])
                for board in interim_boards(round_)
            ]
        return staff_render(request, "admin/battles/round/run.html", context)

    def extend_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        parent = get_object_or_404(self.get_queryset(request), pk=pk, opened_at__isnull=False)
        made: list[Round] = []

        def extend(form: ExtensionForm) -> str:
            made.append(form.save())
            return f"{made[0]} is a draft. See its plan before you open it."

        form = partial(ExtensionForm, parent, acting_user(request))
        page = task_page(request, f"Add models to {parent.first}", "battles.add_round", form, extend)
        return redirect("admin:run_round", made[0].pk) if made else page

    def export_view(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        round_ = get_object_or_404(self.get_queryset(request), pk=pk, opened_at__isnull=False)
        if not self.has_view_permission(request):
            raise PermissionDenied
        if round_.state == Round.State.OPEN and "sure" not in request.POST:
            messages.error(request, "Tick the box to confirm.")
            return redirect("admin:run_round", pk)
        archive = TemporaryFile()  # noqa: SIM115  (the response closes it)
        try:
            zip_results(round_, archive, acting_user(request))
        except InputError as error:
            archive.close()
            messages.error(request, str(error))
            return redirect("admin:run_round", pk)
        self.log_change(request, round_, "Exported its results.")
        return FileResponse(archive, as_attachment=True, filename=f"{slugify(round_.name) or 'round'}.zip")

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
