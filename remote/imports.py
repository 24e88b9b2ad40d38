"""Importing an upload, with the commands' own importers and options."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from django.contrib.auth.models import User
from msgspec import Meta, Struct, structs

from battles.importing.archives import TABLE_ENDINGS, has_media_folders, unpack, without_wrapping
from battles.importing.choosing import read_outputs
from battles.importing.media import Progress, visible_entries
from battles.importing.pending import OutputOptions
from battles.importing.prompts import PromptImport, PromptOptions
from battles.importing.report import Report, with_flags_as
from battles.models.translations import LANGUAGE_TAG, language_tag
from battles.translating.importing import import_translations
from battles.visibility import dimensions_for, sees_everything
from humaneval_ratings.errors import InputError, quoted
from infra.lookup import named
from remote.names import Name
from voting.gold.importing import USUAL_COLUMNS, import_gold


class Imported(Struct):
    """What an import did with the rows or files, or would do. `lines` says it all in sentences."""

    dry_run: bool
    read: int
    added: int
    replaced: int
    skipped: int
    approved: int
    held: int
    lines: list[str]


class Import(Struct, kw_only=True, forbid_unknown_fields=True):
    upload: Annotated[Name, Meta(description="The id of a finished upload.")]
    files: Annotated[
        list[Annotated[str, Meta(max_length=1000)]],
        Meta(description="What to read in a ZIP file. Without it, its media or its tables."),
    ] = []
    dry_run: bool = False

    permissions: ClassVar[tuple[str, ...]]

    def needs(self) -> tuple[str, ...]:
        return self.permissions

    def carry_out(self, paths: list[Path], by: User, progress: Progress) -> Report:
        raise NotImplementedError

    def _as(self, options: Any) -> dict[str, Any]:
        """Its fields that the importer's own options have too."""
        return {
            name: value
            for name, value in structs.asdict(self).items()
            if name in options.__dataclass_fields__
        }


class PromptsImport(Import, kw_only=True):
    """The options of `arena import_prompts`. Attachments come with their table, in a ZIP file."""

    set: Name
    category: Name | None = None
    approve: bool = False
    replace: bool = False
    lists: Literal["conversation", "prompts"] | None = None
    id_column: Name | None = None
    text_column: Name | None = None
    category_column: Name | None = None
    tags_column: Name | None = None
    attachment_column: Name | None = None
    context_column: Name | None = None

    permissions = ("battles.add_prompt", "battles.change_prompt")

    def carry_out(self, paths: list[Path], by: User, progress: Progress) -> Report:
        table = _only(paths)
        pending = PromptImport(table, PromptOptions(self.set, **self._as(PromptOptions)), table.parent)
        return pending.report if self.dry_run else pending.save(by)


class OutputsImport(Import, kw_only=True):
    """The options of `arena import_outputs`. Media comes in a ZIP file, as <prompt id>/<model>.<ext>."""

    set: Name
    model: Name | None = None
    settings: Name | None = None
    replace: bool = False
    unreleased: bool = False
    wide: bool = False
    approve: bool = False
    ignore_columns: list[Name] = []
    prompt_column: Name | None = None
    model_column: Name | None = None
    text_column: Name | None = None

    permissions = ("battles.add_output",)

    def needs(self) -> tuple[str, ...]:
        return (*self.permissions, *(PromptsImport.permissions if self.wide else ()))

    def carry_out(self, paths: list[Path], by: User, progress: Progress) -> Report:
        # An organiser's checkpoint is their own from now on, and not only once it is in a round.
        keeps_it = by.has_perm("battles.add_round") and not sees_everything(by)
        options = OutputOptions(self.set, owner=by if keeps_it else None, **self._as(OutputOptions))
        pending = read_outputs(
            paths,
            options,
            by,
            wide=self.wide,
            approve=self.approve,
            ignore=self.ignore_columns,
            progress=progress,
        )
        released = (each.contestant for each in pending.new if not each.contestant.unreleased)
        if self.unreleased and (model := next(released, None)):
            raise InputError(f"{quoted(model.name)} is a released model here, so these would be no secret.")
        return pending.report if self.dry_run else pending.save()


class TranslationsImport(Import, kw_only=True):
    """The options of `arena import_translations`. Without `language`, it is the file's name."""

    set: Name
    language: Name | None = None
    machine_made: bool = False
    id_column: Name | None = None
    text_column: Name | None = None

    permissions = ("battles.add_translation", "battles.change_translation")

    def carry_out(self, paths: list[Path], by: User, progress: Progress) -> Report:
        table = _only(paths)
        if not (self.language or re.fullmatch(LANGUAGE_TAG, table.stem.lower().replace("_", "-"))):
            raise InputError(f"{table.name} is not named for a language, so give --language.")
        return import_translations(
            table,
            self.set,
            language_tag(self.language or table.stem),
            machine_made=self.machine_made,
            id_column=self.id_column,
            text_column=self.text_column,
            dry_run=self.dry_run,
        )


class GoldImport(Import, kw_only=True):
    """The options of `arena import_gold`."""

    dimension: Name | None = None
    text_column: Name | None = None
    first_column: Name | None = None
    second_column: Name | None = None
    answer_column: Name | None = None

    permissions = ("voting.add_goldtask",)

    def carry_out(self, paths: list[Path], by: User, progress: Progress) -> Report:
        criterion = named(dimensions_for(by), self.dimension) if self.dimension else None
        columns = {role: getattr(self, f"{role}_column") for role in USUAL_COLUMNS}
        return import_gold(_only(paths), columns, criterion, dry_run=self.dry_run)


def run_import(order: Import, upload: Path, by: User, progress: Progress) -> Imported:
    """`upload` is alone in a scratch folder. Messages name files and options as the sender knows them."""
    root = upload.parent
    try:
        paths = [upload]
        if upload.suffix.lower() == ".zip":
            unpack(upload, root := root / "unpacked")
            paths = [_inside(root, name) for name in order.files] or _contents(
                without_wrapping(root), isinstance(order, OutputsImport) and not order.wide
            )
        report = order.carry_out(paths, by, progress)
    except InputError as error:
        message = str(error).replace(f"{root}/", "").replace(str(root), upload.name)
        raise InputError(_with_options_of(order, message)) from None
    lines = [_with_options_of(order, line) for line in report.lines()]
    skipped = sum(map(len, report.skipped.values()))
    counts = report.read, report.added, report.replaced, skipped, report.approved, report.held
    return Imported(order.dry_run, *counts, lines)


def _contents(folder: Path, for_outputs: bool) -> list[Path]:
    """For outputs, folders of media come first: the files beside those are notes or their prompts."""
    entries = list(visible_entries(folder))
    if for_outputs and has_media_folders(folder):
        return [folder]
    return [path for path in entries if path.is_file() and path.suffix.lower() in TABLE_ENDINGS] or [folder]


def _inside(root: Path, name: str) -> Path:
    path = root / name
    if ".." in path.parts or not path.is_relative_to(root) or not path.exists():
        raise InputError(f"The upload holds no {quoted(name)}.")
    return path


def _only(paths: list[Path]) -> Path:
    if len(paths) != 1 or paths[0].is_dir():
        raise InputError("This import reads one table. Upload one, or name it in `files`.")
    return paths[0]


def _with_options_of(order: Import, message: str) -> str:
    names = {name: f"the option {name}" for name in order.__struct_fields__}
    return with_flags_as(names | {"ignore_column": "the option ignore_columns"}, message)
