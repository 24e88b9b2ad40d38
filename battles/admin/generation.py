"""Endpoints, generation settings, jobs and failed calls."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from battles.admin.gated import GatedAdmin, ModelFilter
from battles.generation.connection import list_models, model_to_try, try_model
from battles.generation.failures import CallFailed
from battles.generation.jobs import restart_jobs, stop_jobs
from battles.generation.keys import read_key
from battles.generation.missing import Order, reachable_models
from battles.generation.pacing import paused_endpoints
from battles.generation.rivals import adopt_imported, warning_of_no_rivals
from battles.models import Contestant, Endpoint, GenerationFailure, GenerationJob, GenerationSettings
from battles.tasks import generate, wake
from battles.visibility import failed_calls_for, generation_jobs_for, models_for
from infra.admin_pages import FreezableAdmin, RecordAdmin, acting_user

NAMES_SHOWN = 12


def report_trial(request: HttpRequest, contestant: Contestant) -> None:
    try:
        try_model(contestant)
    except CallFailed as failure:
        messages.error(request, f"A real call to {contestant} at {contestant.endpoint} failed. {failure}")
    else:
        messages.success(request, f"A real call to {contestant} at {contestant.endpoint} worked.")


class EndpointForm(forms.ModelForm[Endpoint]):
    def full_clean(self) -> None:
        super().full_clean()
        if "key_variable" in self.errors:  # it may be the key itself, so it is not sent back
            self.data = {**dict(self.data.items()), "key_variable": ""}


@admin.register(Endpoint)
class EndpointAdmin(GatedAdmin):
    form = EndpointForm
    list_display = ["name", "base_url", "key", "concurrency", "state"]
    search_fields = ["name"]
    readonly_fields = ["state"]
    actions = ["test_connection"]

    @admin.display(description="State")
    def state(self, endpoint: Endpoint) -> str:
        if endpoint.pk and paused_endpoints().contains(endpoint):
            return f"Paused until {endpoint.paused_until:%Y-%m-%d %H:%M:%S} UTC, as it asked"
        return "Ready"

    @admin.display(description="Key")
    def key(self, endpoint: Endpoint) -> str:
        try:
            return f"{endpoint.key_variable} is set" if read_key(endpoint) else "None needed"
        except CallFailed as failure:
            return str(failure)

    @admin.action(description="Test the connection", permissions=["change"])
    def test_connection(self, request: HttpRequest, chosen: QuerySet[Endpoint]) -> None:
        for endpoint in chosen:
            model = model_to_try(endpoint, acting_user(request))
            if model:
                report_trial(request, model)
            else:
                untested = (
                    "has no text model yet, so no call was made. A list does not show that the key works."
                )
                messages.warning(request, f"The endpoint {endpoint} {untested}")
            self._report_listing(request, endpoint, messages.INFO if model else messages.ERROR)

    def _report_listing(self, request: HttpRequest, endpoint: Endpoint, level_of_failure: int) -> None:
        try:
            listing = list_models(endpoint, acting_user(request))
        except CallFailed as failure:
            self.message_user(
                request, f"The endpoint {endpoint} gives no list of its models. {failure}", level_of_failure
            )
            return
        names = ", ".join(listing.served[:NAMES_SHOWN])[:1000] or "no models"
        if (more := len(listing.served) - NAMES_SHOWN) > 0:
            names += f" and {more:,} more"
        messages.info(request, f"The endpoint {endpoint} lists {names}.")
        if listing.unlisted:
            messages.warning(request, f"It does not list {', '.join(listing.unlisted)}.")


class SettingsForm(forms.ModelForm[GenerationSettings]):
    make_default = forms.BooleanField(
        label="Make these the default",
        required=False,
        help_text="The default serves ad hoc battles, and runs that name no settings.",
    )

    def clean_system_prompt(self) -> str:
        return str(self.cleaned_data["system_prompt"]).replace("\r\n", "\n")


@admin.register(GenerationSettings)
class GenerationSettingsAdmin(GatedAdmin, FreezableAdmin[GenerationSettings]):
    form = SettingsForm
    list_display = ["name", "is_default", "temperature", "max_tokens", "image_size"]
    fields = ["name", "system_prompt", "temperature", "max_tokens", "image_size", "make_default"]

    def save_model(self, request: HttpRequest, obj: GenerationSettings, form: Any, change: bool) -> None:
        defaults = GenerationSettings.objects.filter(is_default=True)
        if form.cleaned_data["make_default"] or not defaults.exists():
            defaults.update(is_default=False)
            obj.is_default = True
        obj.save()


class JobForm(forms.ModelForm[GenerationJob]):
    unmatched = forms.ChoiceField(
        label="If stored outputs have other settings",
        required=False,
        choices=[
            ("", "Tell me first"),
            ("adopt", "The imported ones were made with these settings: record that, so that they meet"),
            ("anyway", "Generate anyway"),
        ],
    )

    @property
    def order(self) -> Order:
        given = self.cleaned_data
        return Order(list(given["contestants"]), given["settings"], given["prompt_set"])

    def clean(self) -> dict[str, Any] | None:
        if not (self.errors or self.cleaned_data["unmatched"]) and (
            warning := warning_of_no_rivals(self.order)
        ):
            self.add_error("unmatched", f"{warning} Choose other settings, or choose here what to do.")
        return super().clean()


@admin.register(GenerationJob)
class GenerationJobAdmin(admin.ModelAdmin[GenerationJob]):
    form = JobForm
    list_display = ["__str__", "state", "progress", "tokens", "prompt_set", "settings", "created_at"]
    list_filter = ["state"]
    list_select_related = ["prompt_set", "settings"]
    actions = ["stop", "restart"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[GenerationJob]:
        return generation_jobs_for(acting_user(request))

    def has_change_permission(self, request: HttpRequest, obj: GenerationJob | None = None) -> bool:
        return obj is None and super().has_change_permission(request)

    def get_fields(self, request: HttpRequest, obj: GenerationJob | None = None) -> list[Any]:
        ordered = ["contestants", "prompt_set", "settings", "token_budget", "minutes"]
        return ["state", "progress", "tokens", "report", *ordered] if obj else [*ordered, "unmatched"]

    def save_model(self, request: HttpRequest, obj: GenerationJob, form: Any, change: bool) -> None:
        obj.save()
        if form.cleaned_data["unmatched"] == "adopt":
            adopted = f"Imported outputs now under {obj.settings}"
            adopt_imported(form.order, lambda count: self.message_user(request, f"{adopted}: {count:,}."))

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"settings": GenerationSettings.default().pk, **super().get_changeform_initial_data(request)}

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        offered = reachable_models() & models_for(acting_user(request))
        return db_field.formfield(queryset=offered, widget=forms.CheckboxSelectMultiple)

    def response_add(self, request: HttpRequest, obj: GenerationJob, post_url_continue: Any = None) -> Any:
        wake(generate)
        return redirect("admin:battles_generationjob_change", obj.pk)

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context |= {"show_save_and_add_another": False, "show_save_and_continue": False}
        response = super().render_change_form(request, context, *args, **kwargs)
        if (job := kwargs.get("obj")) and job.state in GenerationJob.UNFINISHED:
            response["Refresh"] = "3"
        return response

    @admin.display(description="Progress")
    def progress(self, job: GenerationJob) -> str:
        if job.missing is None:
            return "Not started"
        total = job.stored + job.missing
        if not total:
            return "Nothing was missing"
        bar = '<progress value="{}" max="{}" aria-label="Outputs stored"></progress> {}'
        return format_html(bar, job.stored, total, f"{job.stored:,} of {total:,} stored")

    @admin.action(description="Stop", permissions=["change"])
    def stop(self, request: HttpRequest, chosen: QuerySet[GenerationJob]) -> None:
        self.message_user(request, f"Jobs stopped: {stop_jobs(chosen)}. Calls under way still finish.")

    @admin.action(description="Run again, for what is still missing", permissions=["change"])
    def restart(self, request: HttpRequest, chosen: QuerySet[GenerationJob]) -> None:
        self.message_user(request, f"Jobs started again: {restart_jobs(chosen)}.")
        wake(generate)


@admin.register(GenerationFailure)
class GenerationFailureAdmin(RecordAdmin[GenerationFailure]):
    list_display = ["prompt", "contestant", "cause", "failed_at"]
    list_filter = [("contestant", ModelFilter)]
    list_select_related = ["prompt", "contestant"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[GenerationFailure]:
        return failed_calls_for(acting_user(request))

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # A failure must not keep its prompt or its model from being deleted.
        return any(request.user.has_perm(f"battles.delete_{owner}") for owner in ("prompt", "contestant"))
