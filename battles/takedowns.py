"""Erasing an unlawful or personal text. Its votes stay, and the log says who did it and why."""

from collections import defaultdict
from itertools import chain

from django.contrib.admin.models import DELETION, LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal

from battles.copies import TEXT_OF_OUTPUT, Text, copies_of_output, copies_of_prompt, copies_of_prompts
from battles.media.leftovers import let_go_of
from battles.models import Output, Prompt
from battles.rendering import render_prompt
from battles.tokens import new_token
from infra.locks import transaction_lock

NOTICE = "[Taken down]"
# Sent with `by`, within the transaction, for the later parts that refer to texts.
taken_down = Signal()
# Sent with `instance` for each prompt or output that loses its text, for the later parts that repeat it.
erased = Signal()


@transaction.atomic
def take_down(row: Prompt | Output, by: User, reason: str) -> None:
    """Copies go too: the same prompt wherever it is, or the same answer to it. None can be stored again."""
    _keep_texts_out()
    if isinstance(row, Prompt):
        edited_since = copies_of_prompts(Prompt.objects.filter(pk=row.pk).values("pk"))
        for prompt in copies_of_prompt(row) | edited_since:
            erase_prompt(prompt)
            _log(prompt, by, reason)
    else:
        for output in copies_of_output(row):
            erase_output(output)
            _log(output, by, reason)
    taken_down.send(type(row), by=by)


@transaction.atomic
def forget_prompt(prompt: Prompt) -> None:
    """Erase a prompt for its author's sake. Unlike a takedown, this lets others use the same words."""
    _keep_texts_out()
    if Prompt.objects.filter(pk=prompt.pk, status=Prompt.Status.TAKEN_DOWN).exists():
        return
    erase_prompt(prompt)
    Prompt.objects.filter(pk=prompt.pk).update(fingerprint=new_token(), key=new_token())
    _unquote_in_log(prompt)


def taken_down_fingerprints() -> QuerySet[Prompt, str]:
    """Of the prompts that may not be stored again. In a transaction, it stays true until the end."""
    hold_off_takedowns()
    return Prompt.objects.filter(status=Prompt.Status.TAKEN_DOWN).values_list("fingerprint", flat=True)


def is_taken_down(prompt: Prompt) -> bool:
    """Whether this prompt, which may be unsaved, or a copy of it has been erased."""
    return taken_down_fingerprints().filter(Q(pk=prompt.pk) | Q(fingerprint=prompt.fingerprint)).exists()


def taken_down_texts(prompt: Prompt | None = None) -> set[Text]:
    """The answers that may not be stored again: to this prompt, which is quicker, or to any."""
    gone = Output.objects.filter(status=Output.Status.TAKEN_DOWN)
    if prompt:
        gone = gone.filter(prompt__in=copies_of_prompt(prompt))
    return {Text(*text) for text in gone.values_list(*TEXT_OF_OUTPUT)}


@transaction.atomic
def store_outputs(outputs: list[Output]) -> int:
    """Store new outputs, and return how many of them went in erased, as they or their prompts had been.

    The erased row keeps its model from being asked again.
    """
    gone = NewOutputs(outputs).taken_down()
    for output in gone:
        vars(output).update(_without_text(output))
    Output.objects.bulk_create(outputs, batch_size=200)
    return len(gone)


class NewOutputs:
    """Outputs that a takedown cannot see yet, listed ahead so that asking about them is quick."""

    def __init__(self, outputs: list[Output]) -> None:
        self.by_prompt: dict[int, list[Output]] = defaultdict(list)
        self._by_text: dict[Text, list[Output]] = defaultdict(list)
        for output in outputs:
            self.by_prompt[output.prompt.pk].append(output)
            self._by_text[Text(output.prompt.fingerprint, output.fingerprint)].append(output)
        self._only_prompt = outputs[0].prompt if len(self.by_prompt) == 1 else None

    def taken_down(self) -> list[Output]:
        """In a transaction, it stays true until the end."""
        hold_off_takedowns()
        prompts = Prompt.objects.filter(status=Prompt.Status.TAKEN_DOWN).values_list("pk", flat=True)
        gone = [self.by_prompt.get(pk, []) for pk in prompts]
        gone += [self._by_text.get(text, []) for text in taken_down_texts(self._only_prompt)]
        return list({output.token: output for output in chain(*gone)}.values())

    def erase_taken_down(self) -> int:
        """For the transaction that shows them. Returns how many."""
        gone = self.taken_down()
        for output in gone:
            _blank_output(output)
        return len(gone)


def hold_off_takedowns() -> None:
    """Until this transaction ends. Call it before changing or locking any prompt or output."""
    transaction_lock("takedowns", shared=True)


def _keep_texts_out() -> None:
    transaction_lock("takedowns", shared=False)


def erase_output(output: Output) -> None:
    _blank_output(output)
    erased.send(Output, instance=output)


def _blank_output(output: Output) -> None:
    Output.objects.filter(pk=output.pk).update(**_without_text(output))


def _without_text(output: Output) -> dict[str, object]:
    """The fields of an erased output. Its fingerprint stays, and its file goes with the commit."""
    if output.media:
        let_go_of([output.media])
    return {"status": Output.Status.TAKEN_DOWN, "media": None, **_blanked(len(output.prompt.turns))}


def erase_prompt(prompt: Prompt) -> None:
    """Its outputs go with it, since answers repeat their question."""
    for output in prompt.outputs.exclude(status=Output.Status.TAKEN_DOWN):
        _blank_output(output)
    Prompt.objects.filter(pk=prompt.pk).update(
        status=Prompt.Status.TAKEN_DOWN,
        attachment=None,
        context=[],
        context_html=[],
        **_blanked(len(prompt.turns)),
    )
    prompt.translations.all().delete()
    if prompt.attachment:
        let_go_of([prompt.attachment])
    erased.send(Prompt, instance=prompt)


def _blanked(turns: int) -> dict[str, list[str]]:
    return {"turns": [NOTICE] * turns, "html": [render_prompt(NOTICE)] * turns}


def _log(row: Prompt | Output, by: User, reason: str) -> None:
    _unquote_in_log(row)
    LogEntry.objects.create(
        **_about(row),
        user=by,
        object_repr=_plain_name(row),
        action_flag=DELETION,
        change_message=f"Taken down: {reason}",
    )


def _unquote_in_log(row: Prompt | Output) -> None:
    LogEntry.objects.filter(**_about(row)).update(object_repr=_plain_name(row))


def _about(row: Prompt | Output) -> dict[str, object]:
    return {"content_type": ContentType.objects.get_for_model(row), "object_id": str(row.pk)}


def _plain_name(row: Prompt | Output) -> str:
    return f"{type(row).__name__} {row.pk}"
