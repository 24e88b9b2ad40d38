"""From a person's files to a draft round that fits them, with its invitation."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth.models import User
from msgspec import Struct

from battles.importing import sheets
from battles.importing.archives import has_media_folders, regroup_by_prompt
from battles.importing.media import MediaImport, Progress
from battles.importing.outputs import OutputImport
from battles.importing.pending import OutputOptions, PendingOutputs, prompts_of_set
from battles.importing.prompts import PromptImport, PromptOptions
from battles.models import Contestant, Dimension, Output, Prompt, PromptSet, Round
from battles.pool import approved_prompts
from battles.review import approve_unsaved
from battles.staging.adding import staged_import
from battles.visibility import organised_by, parts_of, sees_everything
from humaneval_ratings.errors import InputError, quoted
from rounds.extending import models_in
from rounds.files import DimensionEntry, RoundFile, save_draft
from rounds.plan import make_plan
from voting.invitations import invite

PERMISSIONS = (
    "battles.add_prompt",
    "battles.change_prompt",
    "battles.add_output",
    "battles.add_round",
    "voting.add_invitation",
)
MOST_VOTES_PER_BATTLE = 3
MOST_FITTINGS = 8


class Study(Struct, kw_only=True):
    """`roles` is by file and column. A blank `question` asks for overall preference.

    Other staff can see a prompt set, so a private study's is not named after it.
    """

    name: str
    set_name: str
    roles: dict[str, dict[str, str]]
    question: str = ""
    people: int = 5
    votes_each: int = 100
    public: bool = False
    extends: int | None = None
    folders_are_models: bool = False


class Made(Struct):
    round: int
    lines: list[str]


def may_start(user: User) -> bool:
    return user.is_staff and user.has_perms(PERMISSIONS)


@dataclass
class Material:
    """A study's files, read and checked. The media in `media_folder` has not been read yet."""

    parent: Round | None
    options: OutputOptions
    prompt_import: PromptImport | None
    prompts: list[Prompt]
    texts: OutputImport | None
    media_folder: Path | None


def read_material(folder: Path, study: Study, by: User) -> Material:
    parent = (
        organised_by(by).filter(pk=study.extends).exclude(opened_at=None).first() if study.extends else None
    )
    if study.extends and parent is None:
        raise InputError("You have no such round that has opened.")
    tables = [(sheet, study.roles.get(sheet.path.name, {})) for sheet in sheets.sheets_in(folder)]
    for sheet, roles in tables:
        sheets.check_roles(sheet, roles)
    answers = [
        path for sheet, roles in tables for path in sheets.write_outputs(sheet, roles, by_text=bool(parent))
    ]
    if not (answers or has_media_folders(folder)):
        raise InputError("No column holds answers. Choose which do, or add the files that have them.")
    options = OutputOptions(
        set_of(parent).name if parent else study.set_name,
        settings=parent.settings.name if parent and parent.settings else None,
        unreleased=not study.public,
        owner=None if sees_everything(by) else by,
    )
    media = regroup_by_prompt(folder) if study.folders_are_models and not answers else folder
    prompt_import = None
    if parent is None:
        with_prompts = next((each for each in tables if "prompt" in each[1].values()), None)
        if with_prompts is None and answers:
            raise InputError("No column holds the prompts. Choose which does, or add the file that has them.")
        path = sheets.write_prompts(*with_prompts) if with_prompts else sheets.write_folder_prompts(media)
        prompt_import = PromptImport(path, PromptOptions(study.set_name, lists="conversation"), folder)
        for prompt in prompt_import.new:
            prompt.rounds_only = not study.public
    prompts = prompt_import.new if prompt_import else prompts_of_set(options.set_name)
    texts = OutputImport(answers, options, by, prompts) if answers else None
    if texts:
        _check(texts, parent, study, prompts)
    return Material(parent, options, prompt_import, prompts, texts, None if answers else media)


def _check(outputs: PendingOutputs, parent: Round | None, study: Study, prompts: list[Prompt]) -> None:
    """What would leave a draft that cannot open."""
    models = outputs.models_read
    if parent is None and len(models) < 2:
        raise InputError(
            f"A study needs the answers of two models or more, and these files have {len(models)}."
        )
    secret = Contestant.objects.filter(name__in=models, unreleased=True).first()
    if parent is None and study.public and secret:
        raise InputError(
            f"{secret} is an unreleased model, so keep this study private. You can release it later."
        )
    if parent:
        stored = Output.objects.filter(prompt__prompt_set=set_of(parent), contestant__name__in=models)
        answered = {*stored.values_list("prompt", "contestant__name")}
        answered |= {(output.prompt.pk, output.contestant.name) for output in outputs.new}
        asked = [prompt for prompt in prompts if prompt.status == Prompt.Status.APPROVED]
        for model in sorted(models):
            if missing := [prompt for prompt in asked if (prompt.pk, model) not in answered]:
                raise InputError(
                    f"{model} has no answer to {len(missing):,} of the prompts, such as “{missing[0]}”."
                )


def set_of(round_: Round) -> PromptSet:
    sets = {dimension.prompt_set for dimension in round_.dimensions.all()} | {round_.overall_set}
    found = [each for each in sets if each]
    if len(found) != 1:
        raise InputError(f"{round_} uses several prompt sets. Import the outputs for each under Outputs.")
    return found[0]


def make_study(
    folder: Path, study: Study, by: User, progress: Progress, record: Callable[[Made], object]
) -> Made:
    """Everything is stored, or nothing. `record` is called in that commit. `fit` is still to be done."""
    material = read_material(folder, study, by)
    prompts = material.prompt_import
    outputs = material.texts or MediaImport(
        [material.media_folder or folder],
        material.options,
        by,
        progress,
        material.prompts,
        prompts.categories if prompts else None,
    )
    _check(outputs, material.parent, study, material.prompts)
    if name_is_taken(study.name) or (not material.parent and name_is_taken(study.set_name)):
        raise _taken(study)
    models = sorted(outputs.models_read)
    left_out = _approve_answered(prompts.new, outputs, by) if prompts else []
    with staged_import([*outputs.files, *([prompts.files] if prompts else [])]) as stage:
        if prompts:
            prompts.write(stage, by)
        outputs.write(stage)
        with stage.showing():
            round_ = _draft_with_invitation(material.parent, study, models, by)
            lines = [
                f"Outputs stored: {outputs.report.added:,}.",
                *map(sheets.as_sent, outputs.report.lines()[1:]),
            ]
            record(made := Made(round_.pk, [*lines, *left_out]))
    return made


def _draft_with_invitation(parent: Round | None, study: Study, models: list[str], by: User) -> Round:
    if any(table.objects.filter(name__iexact=study.name).exists() for table in (Round, Dimension)):
        raise _taken(study)
    round_ = _extension(parent, study, models, by) if parent else _first_round(study, models, by)
    invite(round_, places=2 * study.people, quota=study.votes_each, covers_extensions=not parent)
    return round_


def _taken(study: Study) -> InputError:
    return InputError(f"The name {quoted(study.name)} is taken.")


def name_is_taken(name: str) -> bool:
    return any(table.objects.filter(name__iexact=name).exists() for table in (Round, PromptSet, Dimension))


def _approve_answered(prompts: list[Prompt], outputs: PendingOutputs, by: User) -> list[str]:
    """A round needs every model's answer to each of its prompts."""
    answers = Counter(output.prompt.key for output in outputs.new)
    models = len(outputs.models_read)
    answered = [prompt for prompt in prompts if answers[prompt.key] == models]
    if not answered:
        raise InputError("No prompt has an answer from every model.")
    approve_unsaved(answered, by)
    left = len(prompts) - len(answered)
    return [f"Prompts left out, as some model has no answer to them: {left:,}."] if left else []


def _first_round(study: Study, models: list[str], by: User) -> Round:
    """Votes go to more battles first, and only then to second opinions."""
    prompts = approved_prompts().filter(prompt_set__name=study.set_name).count()
    pool, votes = prompts * (len(models) - 1), study.people * study.votes_each
    per_battle = max(min(2 * votes // (pool * len(models)), MOST_VOTES_PER_BATTLE, study.people), 1)
    given = RoundFile(
        study.name,
        models,
        [DimensionEntry(study.name, study.question, study.set_name)] if study.question else [],
        overall_set=None if study.question else study.set_name,
        battles_per_model=max(min(pool, 2 * votes // (len(models) * per_battle)), 1),
        votes_per_battle=per_battle,
        counting=Round.Counting.VOTES,
        voters=Round.Voters.INVITED,
        reveal=Round.Reveal.NEVER,
        private=not study.public,
        close=Round.Close.WHEN_DONE,
    )
    return save_draft(given, by)


def _extension(parent: Round, study: Study, models: list[str], by: User) -> Round:
    earlier = set(models_in(parts_of(parent)).values_list("name", flat=True))
    if not (newcomers := [model for model in models if model not in earlier]):
        raise InputError(f"These files have no model that {parent.first} lacks.")
    affordable = study.people * study.votes_each // (len(newcomers) * parent.votes_per_battle)
    secret = not study.public or Contestant.objects.filter(name__in=newcomers, unreleased=True).exists()
    private = secret or not parent.first.is_public
    given = RoundFile(
        study.name, newcomers, extends=parent.name, battles_per_model=max(affordable, 1), private=private
    )
    return save_draft(given, by)


def fit(made: Made) -> None:
    """Lower its target to what the pool gives: equal and held outputs make no battles."""
    still_a_draft = Round.objects.filter(pk=made.round, state=Round.State.DRAFT)
    for _ in range(MOST_FITTINGS):
        if (draft := still_a_draft.first()) is None:
            return
        plan = make_plan(draft, seconds_per_vote=0)
        if not (plan.blockers and plan.parts and all(part.draws for part in plan.parts)):
            return
        played = [Counter(model for draw in part.draws for model in (draw.a, draw.b)) for part in plan.parts]
        least = min(each[model] for each in played for model in plan.challengers)
        still_a_draft.update(battles_per_model=max(least, 1) * len(plan.parts))
