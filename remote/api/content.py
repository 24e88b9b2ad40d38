"""Prompts, outputs, models and generation jobs."""

from typing import Annotated, Literal

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from msgspec import UNSET, Meta, Struct, UnsetType, structs

from battles.generation.jobs import restart_jobs, stop_jobs
from battles.generation.missing import Order, reachable_models
from battles.generation.rivals import adopt_imported, warning_of_no_rivals
from battles.importing.names import Names
from battles.models import Contestant, Endpoint, GenerationJob, GenerationSettings, Output, Prompt, PromptSet
from battles.pool import current_prompts
from battles.review import decide_these, reinstate_models, retire_models, review_outputs, save_contestant
from battles.staging.steps import in_steps, unheeded
from battles.tasks import generate, wake
from battles.visibility import generation_jobs_for, models_for, outputs_for
from humaneval_ratings.errors import InputError, quoted
from infra.locks import transaction_lock
from infra.lookup import as_id, named
from ratings.api.endpoint import Page
from remote.api.routes import Changed, Paged, Route, StaffCall, found, needs
from remote.names import Name

Decision = Literal["draft", "submitted", "approved", "rejected", "retired"]
Short = Annotated[str, Meta(max_length=200)]
CURATORS_FIELDS = ("name", "maker", "licence", "aliases")


class PromptQuery(Paged):
    set: Name | None = None
    status: Literal[Decision, "taken_down"] | None = None


class PromptRow(Struct):
    id: str
    set: str | None
    category: str
    tags: list[str]
    status: str
    turns: list[str]


class PromptDecision(Struct, forbid_unknown_fields=True):
    """Without `ids`, it is for the whole set."""

    set: Name
    status: Decision
    ids: list[Name] | None = None


def _set_named(name: str | None) -> str | None:
    return name and named(PromptSet.objects.all(), name).name


def _given(**filters: str | None) -> dict[str, str]:
    return {name: value for name, value in filters.items() if value is not None}


class Prompts(Route):
    @needs("battles.view_prompt")
    def on_get(self, call: StaffCall, query: PromptQuery) -> Page[PromptRow]:
        """The current version of each curated prompt."""
        rows = current_prompts().filter(**_given(prompt_set__name=_set_named(query.set), status=query.status))
        rows = rows.select_related("prompt_set", "category").prefetch_related("tags").defer("html")
        return call.page(rows.order_by("id"), _describe_prompt)


def _describe_prompt(prompt: Prompt) -> PromptRow:
    tags = sorted(tag.name for tag in prompt.tags.all())
    set_name = prompt.prompt_set.name if prompt.prompt_set else None
    return PromptRow(prompt.key, set_name, prompt.category.name, tags, prompt.status, prompt.turns)


class DecidePrompts(Route):
    @needs("battles.change_prompt")
    def on_post(self, call: StaffCall, body: PromptDecision) -> Changed:
        """Approve, reject or retire prompts."""
        in_set = current_prompts().filter(prompt_set=named(PromptSet.objects.all(), body.set))
        stored = dict(in_set.values_list("key", "pk"))
        if unknown := [key for key in body.ids or () if key not in stored]:
            raise InputError(f"The set {quoted(body.set)} has no prompt {quoted(unknown[0])}.")
        chosen = sorted({stored[key] for key in (stored if body.ids is None else body.ids)})
        return Changed(in_steps(decide_these, chosen, status=body.status, by=call.user.pk))


class OutputQuery(Paged):
    set: Name | None = None
    model: Name | None = None
    status: Literal["ready", "held", "rejected", "replaced", "taken_down"] | None = None


class OutputRow(Struct):
    """`leak` is the telling name for which it was held. Media has no turns."""

    id: str
    set: str | None
    prompt_id: str
    model: str
    status: str
    leak: str | None
    turns: list[str]


class Review(Struct, forbid_unknown_fields=True):
    ids: Annotated[list[Name], Meta(max_length=5000)]
    show: Annotated[bool, Meta(description="True lets them go before voters, and false keeps them away.")]


class Outputs(Route):
    @needs("battles.view_output")
    def on_get(self, call: StaffCall, query: OutputQuery) -> Page[OutputRow]:
        """Outputs. With status=held, those that wait for a review."""
        wanted = _given(
            prompt__prompt_set__name=_set_named(query.set), contestant__name=query.model, status=query.status
        )
        rows = outputs_for(call.user).filter(**wanted).select_related("prompt__prompt_set", "contestant")
        return call.page(rows.defer("html").order_by("id"), _describe_output)


def _describe_output(output: Output) -> OutputRow:
    prompt = output.prompt
    set_name = prompt.prompt_set.name if prompt.prompt_set else None
    return OutputRow(
        output.token,
        set_name,
        prompt.key,
        output.contestant.name,
        output.status,
        output.leak or None,
        output.turns,
    )


class ReviewOutputs(Route):
    @needs("battles.change_output")
    def on_post(self, call: StaffCall, body: Review) -> Changed:
        """Show held outputs to voters, or keep outputs from them."""
        chosen = outputs_for(call.user).filter(token__in=body.ids)
        if unknown := set(body.ids) - set(chosen.values_list("token", flat=True)):
            raise InputError(f"There is no output with the id {quoted(min(unknown))}.")
        undecided = chosen.exclude(status=Output.Status.READY if body.show else Output.Status.REJECTED)
        return Changed(review_outputs(undecided, show=body.show))


class ModelRow(Struct):
    name: str
    maker: str
    licence: str
    aliases: list[str]
    unreleased: bool
    retired: bool


class ModelChange(Struct, forbid_unknown_fields=True):
    """What is left out stays. `unreleased` and the fields after it need battles.view_endpoint."""

    name: Name
    maker: Short | UnsetType = UNSET
    licence: Short | UnsetType = UNSET
    aliases: list[Name] | UnsetType = UNSET
    retired: bool | UnsetType = UNSET
    unreleased: bool | UnsetType = UNSET
    endpoint: Name | UnsetType | None = UNSET
    api_name: Short | UnsetType = UNSET
    produces: Literal["text", "image"] | UnsetType = UNSET


def _describe_model(model: Contestant) -> ModelRow:
    aliases = list(filter(None, model.listed_aliases))
    return ModelRow(
        model.name, model.maker, model.licence, aliases, model.unreleased, model.retired_at is not None
    )


class Models(Route):
    @needs("battles.view_contestant")
    def on_get(self, call: StaffCall, query: Paged) -> Page[ModelRow]:
        """The models that you may know of."""
        return call.page(models_for(call.user).order_by("id"), _describe_model)

    @needs("battles.change_contestant")
    def on_post(self, call: StaffCall, body: ModelChange) -> ModelRow:
        """Change the model of that name. Adding or retiring one also needs battles.add_contestant."""
        changes = {name: value for name, value in structs.asdict(body).items() if value is not UNSET}
        retired = changes.pop("retired", None)
        if changes.keys() - set(CURATORS_FIELDS):
            call.require("battles.view_endpoint")
        with transaction.atomic():
            transaction_lock("models", shared=False)
            model = Names(Contestant).get(changes.pop("name"))
            hidden = model.pk is not None and not models_for(call.user).contains(model)
            if model.pk is None or hidden or retired is not None:
                call.require("battles.add_contestant")
            if hidden:
                raise InputError(f"You cannot use the name {quoted(body.name)}. Ask an admin.")
            _change(model, changes)
            if retired is not None:
                (retire_models if retired else reinstate_models)(Contestant.objects.filter(pk=model.pk))
                model.refresh_from_db()
            call.log(model, "Changed.")
        return _describe_model(model)


def _change(model: Contestant, changes: dict[str, object]) -> None:
    for name, value in changes.items():
        if name == "endpoint" and isinstance(value, str):
            value = named(Endpoint.objects.all(), value)
        setattr(model, name, "\n".join(value) if isinstance(value, list) else value)
    model.full_clean()
    save_contestant(model, names_changed=bool(changes.keys() & set(CURATORS_FIELDS)), afterwards=unheeded)


class NewGeneration(Struct, forbid_unknown_fields=True):
    """Without `set`, every approved prompt is asked. Without `settings`, the default ones are used."""

    models: Annotated[list[Name], Meta(min_length=1, max_length=2000)]
    set: Name | None = None
    settings: Name | None = None
    token_budget: Annotated[int, Meta(ge=1, le=2 * 10**9)] | None = None
    minutes: Annotated[int, Meta(ge=1, le=10**6)] | None = None
    unmatched: Annotated[
        Literal["adopt", "anyway"] | None,
        Meta(description="If stored outputs have other settings: record that they had these, or go on."),
    ] = None


class Generation(Struct):
    """`state` is waiting, running, done, incomplete or stopped."""

    id: str
    state: str
    models: list[str]
    stored: int
    missing: int | None
    tokens: int
    report: str


def _describe_generation(job: GenerationJob) -> Generation:
    models = sorted(model.name for model in job.contestants.all())
    return Generation(str(job.pk), job.state, models, job.stored, job.missing, job.tokens, job.report)


def _generation(call: StaffCall, id: str) -> QuerySet[GenerationJob]:
    chosen = generation_jobs_for(call.user).filter(pk=as_id(id))
    found(chosen, "generation job")
    return chosen


def _order_generation(order: NewGeneration, user: User) -> GenerationJob:
    offered = reachable_models() & models_for(user)
    models = [named(offered, name, "active model with an endpoint", hint=False) for name in order.models]
    chosen = order.settings and named(
        GenerationSettings.objects.all(), order.settings, "set of generation settings"
    )
    job = GenerationJob.objects.create(
        settings=chosen or GenerationSettings.default(),
        prompt_set=named(PromptSet.objects.all(), order.set) if order.set else None,
        token_budget=order.token_budget,
        minutes=order.minutes,
    )
    job.contestants.set(models)
    asked = Order(models, job.settings, job.prompt_set)
    if order.unmatched == "adopt":
        adopt_imported(asked, unheeded)
    elif order.unmatched is None and (warning := warning_of_no_rivals(asked)):
        raise InputError(f'{warning} Set unmatched to "adopt" if imported ones had these, or to "anyway".')
    wake(generate)
    return job


class Generations(Route):
    @needs("battles.view_generationjob")
    def on_get(self, call: StaffCall, query: Paged) -> Page[Generation]:
        """Generation jobs, the newest first."""
        return call.page(
            generation_jobs_for(call.user).prefetch_related("contestants").order_by("-id"),
            _describe_generation,
        )

    @needs("battles.add_generationjob")
    def on_post(self, call: StaffCall, body: NewGeneration) -> Generation:
        """Ask models for their missing outputs."""
        return _describe_generation(
            call.once(generation_jobs_for(call.user), lambda: _order_generation(body, call.user))
        )


class GenerationDetail(Route):
    @needs("battles.view_generationjob")
    def on_get(self, call: StaffCall, id: str) -> Generation:
        """How far a generation job has come."""
        return _describe_generation(_generation(call, id).get())


class StopGeneration(Route):
    @needs("battles.change_generationjob")
    def on_post(self, call: StaffCall, id: str) -> Generation:
        """Stop it. Calls under way still finish."""
        stop_jobs(chosen := _generation(call, id))
        return _describe_generation(chosen.get())


class RestartGeneration(Route):
    @needs("battles.change_generationjob")
    def on_post(self, call: StaffCall, id: str) -> Generation:
        """Run it again for what is still missing, with its whole budget."""
        chosen = _generation(call, id)

        def restart() -> GenerationJob:
            restart_jobs(chosen)
            wake(generate)
            return chosen.get()

        return _describe_generation(call.once(chosen, restart))
