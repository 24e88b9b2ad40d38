"""Watching a staged change between its turns, and cutting it short."""

from contextlib import contextmanager, suppress
from itertools import count

from django.db import OperationalError, connection, transaction

from battles.models import (
    Category,
    Contestant,
    Output,
    Prompt,
    PromptSet,
    StagedChange,
    Tag,
    Translation,
)
from battles.staging.finishing import finish_abandoned_changes, mark
from tests.support.builders import write_jsonl

FACTS = {
    Prompt: ("key", "turns", "status", "category__name", "tags__name", "prompt_set__name"),
    Output: ("prompt__key", "contestant__name", "turns", "status"),
    Translation: ("prompt__key", "turns"),
    **dict.fromkeys((Contestant, Category, PromptSet, Tag), ("name",)),
}


def contents(manager="objects"):
    return [sorted(map(repr, getattr(table, manager).values_list(*FACTS[table]))) for table in FACTS]


@contextmanager
def before_each_turn(act):
    """`act` is given the number of each outermost transaction that begins, from 0."""
    depth = len(connection.atomic_blocks)
    numbers = count()
    acting = False

    def intercept(execute, sql, *rest):
        nonlocal acting
        if sql.startswith(("SAVEPOINT", "BEGIN")) and len(connection.atomic_blocks) == depth and not acting:
            acting = True
            try:
                act(next(numbers))
            finally:
                acting = False
        return execute(sql, *rest)

    with connection.execute_wrapper(intercept):
        yield


def cut_short(job, turns):
    """The database is gone after so many turns, so the job cannot clear up. Returns whether it was."""
    refused = []

    def refuse(number):
        if number >= turns:
            refused.append(number)
            raise OperationalError("disk I/O error")

    with suppress(OperationalError), before_each_turn(refuse):
        job()
    return bool(refused)


def outcomes(job, look=contents):
    """What is seen at once, and what is stored after a sweep, for each place at which it can be cut."""
    found = []
    was_cut = True
    while was_cut:
        with transaction.atomic():
            was_cut = cut_short(job, turns=len(found))
            seen = look()
            finish_abandoned_changes()
            assert not StagedChange.objects.exists()
            found.append((seen, contents("_base_manager")))
            transaction.set_rollback(True)
    return found


def wide_table(tmp_path, prompt="Ask", answer="Answer"):
    labels = {"category": "new", "tags": "fresh"}
    rows = [{"id": n, "prompt": f"{prompt} {n}", "xx": f"{answer} {n}", **labels} for n in range(3)]
    return [
        "import_outputs",
        write_jsonl(tmp_path / "wide.jsonl", rows),
        "--set",
        "wide",
        "--wide",
        "--approve",
    ]


def translations(tmp_path, text):
    rows = [{"id": n, "text": f"{text} {n}"} for n in range(3)]
    return ["import_translations", write_jsonl(tmp_path / "fr.jsonl", rows), "--set", "wide"]


def delete_set(client):
    return client.post(f"/admin/battles/promptset/{PromptSet.objects.get().pk}/delete/", {"post": "yes"})


def hide(*rows):
    """As a deletion leaves them if it is killed."""
    change = StagedChange.objects.create(hiding=True)
    for row in rows:
        mark(change, type(row), [row.pk])
