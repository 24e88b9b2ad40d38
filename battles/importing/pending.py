"""What importing texts and importing media share: which outputs are new, and storing them."""

from dataclasses import dataclass
from functools import partial

from django.contrib.auth.models import User

from battles.importing.names import Names
from battles.importing.replacing import replace_outputs, replacing_alone, spare_taken_down_outputs
from battles.importing.report import COST_OF_REPLACING, Report
from battles.media import Staging
from battles.models import Contestant, GenerationSettings, Output, Prompt
from battles.models.pool_changes import note_changes
from battles.models.staged import up_to_date
from battles.staging.adding import Stage, staged_import
from battles.staging.finishing import finish_abandoned_changes
from battles.takedowns import NewOutputs, taken_down_texts
from battles.visibility import hidden_models
from humaneval_ratings.errors import InputError, quoted
from infra.lookup import named
from infra.new_rows import NewRows


@dataclass(frozen=True)
class OutputOptions:
    set_name: str
    model: str | None = None
    replace: bool = False
    settings: str | None = None
    prompt_column: str | None = None
    model_column: str | None = None
    text_column: str | None = None
    unreleased: bool = False
    owner: User | None = None  # of the unreleased models that it adds


class ClashError(InputError):
    """The model has another output for that prompt, or its name is not the importer's to use."""


def prompts_of_set(set_name: str) -> list[Prompt]:
    current = up_to_date(Prompt.objects.filter(prompt_set__name=set_name, replaced_at=None))
    if prompts := list(current.select_related("category").defer("html")):
        return prompts
    raise InputError(f"There is no prompt set named {quoted(set_name)}. Import its prompts first.")


class PendingOutputs:
    """Subclasses read and check all their files at once; `save` then stores all of them or nothing."""

    def __init__(
        self, options: OutputOptions, by: User | None = None, prompts: list[Prompt] | None = None
    ) -> None:
        """`prompts`, which may be unsaved, stand in for those of the set."""
        finish_abandoned_changes()
        self.options = options
        self.files: list[Staging] = []
        self.report = Report()
        self.new: list[Output] = []
        self._rows = NewRows(Output)
        self._prompts = prompts_of_set(options.set_name) if prompts is None else prompts
        self._contestants = Names(Contestant, Contestant.named)
        self._hidden = set(hidden_models(by).values_list("pk", flat=True))
        self._settings = (
            named(GenerationSettings.objects.all(), options.settings, "set of generation settings")
            if options.settings
            else None
        )
        stored = Output.objects.filter(prompt__prompt_set__name=options.set_name, settings=self._settings)
        # The newest stands, as an older version may have been taken down.
        current = stored.exclude(status=Output.Status.REPLACED).order_by("id")
        rows = current.values_list("prompt", "contestant__name", "id", "status", "fingerprint", "media")
        self._stored = {
            (prompt_id, model): (output_id, status, media["source_digest"] if media else text)
            for prompt_id, model, output_id, status, text, media in rows
        }
        self._read_before: dict[tuple[str, str], str] = {}
        self._replaced_prompts: list[int] = []
        self._taken_down = taken_down_texts()

    @property
    def models_read(self) -> set[str]:
        return {model for _, model in self._read_before}

    def _contestant_named(self, name: str) -> Contestant:
        contestant = self._contestants.get(name)
        if contestant.pk in self._hidden:
            raise ClashError(f"you cannot import outputs under the name {quoted(name)}. Ask an admin.")
        if self.options.unreleased and not contestant.unreleased:
            self._make_secret(contestant)
        if contestant.name != name:
            self.report.respelled[name] = contestant.name
        return contestant

    def _make_secret(self, contestant: Contestant) -> None:
        if contestant.pk is None:
            contestant.unreleased = True
            contestant.owner = self.options.owner
            contestant.owned = self.options.owner is not None
            return
        self.report.remark(f"The model {quoted(contestant.name)} is not new, so it was not made unreleased.")

    def _reason_to_skip(self, prompt: Prompt, contestant: Contestant, digest: str) -> str | None:
        """None if the output is to be added, perhaps in the place of an older one."""
        place = prompt.pk, contestant.name
        if (in_files := (prompt.key, contestant.name)) in self._read_before:
            if self._read_before[in_files] != digest:
                raise ClashError(f"{_has_another(contestant, prompt)}, earlier in this import")
            return "repeated in the files"
        self._read_before[in_files] = digest
        if place in self._stored:
            _, status, older_digest = self._stored[place]
            if status == Output.Status.TAKEN_DOWN:
                return "taken down"
            if older_digest == digest:
                return "already stored"
            if not self.options.replace:
                clash = _has_another(contestant, prompt)
                raise ClashError(f"{clash}. Use --replace to put this one in its place.")
        return None

    def _add(self, output: Output) -> str | None:
        """Why it is skipped after all, if it is. A picture's fingerprint is known only by now."""
        output.settings = self._settings
        output.derive()
        if (output.prompt.fingerprint, output.fingerprint) in self._taken_down:
            return "taken down"
        if older := self._stored.get((output.prompt.pk, output.contestant.name)):
            output.replacing = older[0]
            self.report.replaced += 1
            self.report.remark(COST_OF_REPLACING)
        self.new.append(output)
        self._rows.prepare(output)
        self.report.added += 1
        self.report.held += output.status == Output.Status.HELD
        return None

    def save(self) -> Report:
        replaced = [output.replacing for output in self.new if output.replacing]
        with replacing_alone(self._replaced_prompts, replaced), staged_import(self.files) as stage:
            self.write(stage)
            stage.show()
        return self.report

    def write(self, stage: Stage) -> None:
        stage.add(self._contestants.unsaved)
        stage.add(self.new, self._rows.insert_and_find)
        stage.on_showing(partial(self._enter_pool, NewOutputs(self.new)))
        if pairs := [(output.replacing, output.pk) for output in self.new if output.replacing]:
            stage.on_showing(spare_taken_down_outputs)
            stage.then(replace_outputs, pairs)

    def _enter_pool(self, outputs: NewOutputs) -> None:
        self.report.erased = outputs.erase_taken_down()
        note_changes(prompts=outputs.by_prompt.keys())


def _has_another(contestant: Contestant, prompt: Prompt) -> str:
    """An id that was made from the text means nothing to the file's author."""
    known_as = str(prompt) if prompt.key == prompt.key_by_content else prompt.key
    return f"{quoted(contestant.name)} already has another output for prompt {quoted(known_as)}"
