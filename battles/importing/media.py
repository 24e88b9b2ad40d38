"""Importing pictures, sound and video from folders laid out as <prompt id>/<model>.<ext>."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from django.contrib.auth.models import User

from battles.importing.names import Names
from battles.importing.pending import ClashError, OutputOptions, PendingOutputs
from battles.importing.prompts import DEFAULT_CATEGORY
from battles.importing.replacing import move_prompts
from battles.media import Staging
from battles.media.files import modality_of, read_file
from battles.media.records import MediaError, digest
from battles.models import Category, Modality, Output, Prompt
from battles.staging.adding import Stage
from battles.staging.steps import all_at_once
from battles.texts import is_name
from humaneval_ratings.errors import InputError, quoted
from humaneval_ratings.records import MAX_NAME_LENGTH

Progress = Callable[[int, int], None]

LAYOUT = "<prompt id>/<model>.<ext>"
SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")
NOTES = (".txt", ".json", ".jsonl", ".md", ".csv", ".xmp", ".yaml", ".yml", ".log")


class MediaImport(PendingOutputs):
    def __init__(
        self,
        folders: Sequence[Path],
        options: OutputOptions,
        by: User | None = None,
        progress: Progress | None = None,
        prompts: list[Prompt] | None = None,
        categories: Names[Category] | None = None,
    ) -> None:
        """`progress` is told how many files have been read, of how many. `categories` go with `prompts`."""
        super().__init__(options, by, prompts)
        self._staging = Staging()
        self.files.append(self._staging)
        self._by_key = {_composed(prompt.key): prompt for prompt in self._prompts}
        self._modalities: dict[str, str] = {}
        self._categories = categories or Names(Category)
        self._moved: list[Prompt] = []
        paths = [path for folder in folders for path in _files_in(folder)]
        for path in paths:
            if progress:
                progress(self.report.read, len(paths))
            self.report.read += 1
            try:
                if reason := self._read(path):
                    self.report.skipped[reason].append(f"{path.parent.name}/{path.name}")
            except (MediaError, ClashError) as error:
                raise InputError(f"{path}: {error}") from error

    def _read(self, path: Path) -> str | None:
        """Why the file is skipped, if it is."""
        if path.is_dir():
            raise MediaError(f"this folder is one level too deep. The layout is {LAYOUT}")
        if path.suffix.lower() in NOTES:
            return "not media"
        prompt = self._by_key.get(_composed(path.parent.name))
        if prompt is None:
            raise MediaError(
                f"the set {quoted(self.options.set_name)} has no prompt {quoted(path.parent.name)}. "
                f"The layout is {LAYOUT}"
            )
        if prompt.status == Prompt.Status.TAKEN_DOWN:
            return "for a prompt that was taken down"
        if path.is_file() and path.stat().st_size == 0:
            return "blank"
        contestant = self._contestant_named(self.options.model or _model_name(path))
        found = modality_of(path)
        self._leave_default_category(prompt, found)
        modality = self._modality_for(prompt.category, found)
        data = read_file(path, modality)
        if reason := self._reason_to_skip(prompt, contestant, digest(data)):
            return reason
        media = self._staging.add(data, modality).as_json()
        return self._add(Output(prompt=prompt, contestant=contestant, turns=[], media=media))

    def _leave_default_category(self, prompt: Prompt, found: str) -> None:
        """Every file without a category ends up there, so it has to stay open to text."""
        by_default = prompt.category.name == DEFAULT_CATEGORY and prompt.category.modality == Modality.TEXT
        if by_default and not (prompt.pk and prompt.outputs.exists()):
            prompt.category = self._categories.get(f"{DEFAULT_CATEGORY} {found}")
            if prompt.pk:
                self._moved.append(prompt)
            self.report.moved[prompt.category.name] += 1

    def _modality_for(self, category: Category, found: str) -> str:
        """A category with no outputs yet takes the modality of its first file."""
        if category.modality == Modality.AUDIO and found == Modality.VIDEO:
            found = Modality.AUDIO  # .mp4 and .webm files often hold only sound
        if category.name not in self._modalities:
            settled = Output.objects.filter(prompt__category__name=category.name).exists()
            self._modalities[category.name] = category.modality if settled else found
        if (modality := self._modalities[category.name]) != found:
            raise MediaError(
                f"this is {found}, but its prompt's category {quoted(category.name)} has {modality} outputs, "
                "and a category holds one kind. Move the prompts to a category of their own: run "
                "`arena import_prompts` on their file again with `--category NAME --replace`. "
                "Then repeat this import."
            )
        return found

    def write(self, stage: Stage) -> None:
        stage.add(self._categories.unsaved)
        stage.on_showing(self._settle_categories)
        super().write(stage)

    def _settle_categories(self) -> None:
        """Not in later steps, or voters could meet a picture in a category of texts."""
        all_at_once(move_prompts, [(prompt.pk, prompt.category.pk) for prompt in self._moved], {})
        for name, modality in self._modalities.items():
            Category.objects.filter(name=name).update(modality=modality)


def _files_in(folder: Path) -> list[Path]:
    try:
        files = [
            path for inner in visible_entries(folder) if inner.is_dir() for path in visible_entries(inner)
        ]
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read ({error.strerror})") from error
    if all(path.suffix.lower() in NOTES for path in files):
        raise InputError(f"{folder} holds no pictures, sound or video laid out as {LAYOUT}")
    return files


def visible_entries(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and path.name.lower() not in SYSTEM_FILES:
            yield path


def _model_name(path: Path) -> str:
    name = _composed(path.stem).strip()
    if not is_name(name):
        raise MediaError(f"a model's name must be 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def _composed(name: str) -> str:
    """macOS may store "é" in a file's name as a letter and an accent."""
    return unicodedata.normalize("NFC", name)
