"""Writing the prompts, outputs and labels that a dump's battles lead to."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from functools import partial
from heapq import merge
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from msgspec import json

from battles.copies import TEXT_OF_OUTPUT, Text
from battles.media import Media
from battles.media.records import FORMATS
from battles.models import Output, Prompt
from dumps.models import ImportedLabels
from humaneval_ratings import records
from humaneval_ratings.errors import InputError
from infra.file_store import file_bytes

CHUNK = 5000
MEDIA_FOLDER = "media"

Address = Callable[[str, Media], str]


@dataclass(frozen=True)
class Wanted:
    """By their tokens."""

    prompts: set[str | None] = field(default_factory=set)
    outputs: set[str | None] = field(default_factory=set)


def in_token_order(table: QuerySet[Any], *fields: str) -> Iterator[Any]:
    return table.order_by("token").values_list("token", *fields).iterator(CHUNK)


def write_texts(
    folder: Path,
    wanted: Wanted,
    prompts: QuerySet[Prompt],
    sealed: Container[Text] = (),
    *,
    for_organisers: bool = False,
) -> None:
    """Organisers get every id and tag, and the media files themselves."""
    prompts = prompts.exclude(status=Prompt.Status.TAKEN_DOWN)
    outputs = Output.objects.filter(prompt__in=prompts).exclude(status=Output.Status.TAKEN_DOWN)
    address = partial(_copy_into, folder) if for_organisers else _public_address
    records.write_records(folder / records.PROMPTS_FILE, _prompts(prompts, wanted, address, for_organisers))
    records.write_records(folder / records.OUTPUTS_FILE, _outputs(outputs, wanted, address, sealed))


def write_labels(folder: Path, wanted: Wanted, *, for_organisers: bool = False) -> None:
    """They are there while a text is sealed or withheld, so that every slice can be recomputed."""
    tags = _tags(for_organisers)
    own = (
        records.Labels(token, category, tags.get(token))
        for token, category in in_token_order(Prompt.objects.all(), "category__name")
        if token in wanted.prompts
    )
    imported = (
        json.decode(record, type=records.Labels)
        for token, record in in_token_order(ImportedLabels.objects.all(), "record")
        if token in wanted.prompts
    )
    records.write_records(folder / records.LABELS_FILE, merge(own, imported, key=attrgetter("prompt_id")))


def _tags(private_too: bool) -> dict[str, list[str]]:
    """By prompt. Sorted here, as a database's order of names depends on its locale."""
    tagged = Prompt.tags.through.objects.exclude(prompt__status=Prompt.Status.TAKEN_DOWN)
    if not private_too:
        tagged = tagged.filter(prompt__labels_public=True)
    tags = defaultdict(list)
    for token, name in sorted(tagged.values_list("prompt__token", "tag__name")):
        tags[token].append(name)
    return tags


def _prompts(
    prompts: QuerySet[Prompt], wanted: Wanted, address: Address, private_too: bool
) -> Iterator[records.Prompt]:
    tags = _tags(private_too)
    for token, category, turns, prompt_set, context, key, public, attachment in in_token_order(
        prompts,
        "category__name",
        "turns",
        "prompt_set__name",
        "context",
        "key",
        "labels_public",
        "attachment",
    ):
        if token in wanted.prompts:
            yield records.Prompt(
                token,
                category,
                turns,
                prompt_set,
                context=[records.Message(**message) for message in context] or None,
                key=key if public or private_too else None,
                tags=tags.get(token),
                attachment=_media(token, attachment, address),
            )


def _outputs(
    outputs: QuerySet[Output], wanted: Wanted, address: Address, sealed: Container[Text]
) -> Iterator[records.Output]:
    for token, prompt, model, turns, media, *text in in_token_order(
        outputs, "prompt__token", "contestant__name", "turns", "media", *TEXT_OF_OUTPUT
    ):
        if token in wanted.outputs and Text(*text) not in sealed:
            yield records.Output(token, prompt, model, turns, _media(token, media, address))


def _media(token: str, stored: dict[str, Any] | None, address: Address) -> records.Media | None:
    if not stored:
        return None
    media = Media(**stored)
    return records.Media(media.digest, media.content_type, address(token, media))


def _public_address(token: str, media: Media) -> str:
    return settings.ARENA_URL + reverse("published_file", args=[token])


def _copy_into(folder: Path, token: str, media: Media) -> str:
    address = f"{MEDIA_FOLDER}/{token}{FORMATS[media.modality].suffix}"
    (folder / MEDIA_FOLDER).mkdir(exist_ok=True)
    try:
        with (folder / address).open("wb") as copy:
            copy.writelines(file_bytes(media.name, 0, media.size))
    except OSError as error:
        cause = error.strerror or error
        raise InputError(
            f"A picture or a recording cannot be copied from the file store ({cause})."
        ) from None
    return address
