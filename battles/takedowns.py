"""Erasing an unlawful or personal text. Its votes stay, and the log says who did it and why."""

from functools import partial

from django.contrib.admin.models import DELETION, LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import transaction

from battles.copies import copies_of_output, copies_of_prompt
from battles.media import delete_media
from battles.models import Output, Prompt
from battles.rendering import render_prompt

NOTICE = "[Taken down]"


@transaction.atomic
def take_down(row: Prompt | Output, by: User, reason: str) -> None:
    """Copies go too: the same prompt wherever it is, or the same answer to it."""
    if isinstance(row, Prompt):
        for prompt in copies_of_prompt(row):
            erase_prompt(prompt)
            _log(prompt, by, reason)
    else:
        for output in copies_of_output(row):
            _erase_output(output)
            _log(output, by, reason)


def _erase_output(output: Output) -> None:
    # The fingerprint stays, so that importing the same file again does not bring the text back.
    Output.objects.filter(pk=output.pk).update(
        status=Output.Status.TAKEN_DOWN, media=None, **_blanked(len(output.prompt.turns))
    )
    if output.media:
        transaction.on_commit(partial(delete_media, output.media))


def erase_prompt(prompt: Prompt) -> None:
    """Its outputs go with it, since answers repeat their question."""
    for output in prompt.outputs.exclude(status=Output.Status.TAKEN_DOWN):
        _erase_output(output)
    Prompt.objects.filter(pk=prompt.pk).update(
        status=Prompt.Status.TAKEN_DOWN, attachment=None, **_blanked(len(prompt.turns))
    )
    prompt.translations.all().delete()
    if prompt.attachment:
        transaction.on_commit(partial(delete_media, prompt.attachment))


def _blanked(turns: int) -> dict[str, list[str]]:
    return {"turns": [NOTICE] * turns, "html": [render_prompt(NOTICE)] * turns}


def _log(row: Prompt | Output, by: User, reason: str) -> None:
    name = f"{type(row).__name__} {row.pk}"
    about = {"content_type": ContentType.objects.get_for_model(row), "object_id": str(row.pk)}
    LogEntry.objects.filter(**about).update(object_repr=name)  # earlier entries quote the text
    LogEntry.objects.create(
        **about, user=by, object_repr=name, action_flag=DELETION, change_message=f"Taken down: {reason}"
    )
