"""Every use of the statement compiler, run beside its ORM twin on the values that real requests give it."""

import copy
import inspect
import pkgutil
from contextlib import contextmanager
from importlib import import_module

import pytest
from django.db import transaction
from django.db.models import Model
from django.forms.models import model_to_dict

from battles.models import Dimension, Translation
from dumps.models import Dump
from infra import statements
from tests.releases.interface import PACKAGES
from tests.support.builders import Page, Person, command, fill_pool, write_jsonl
from tests.support.rounds import start_round
from voting.models import Invitation, QualityPolicy

pytestmark = pytest.mark.django_db


def plain(row):
    """An instance becomes its loaded fields, with those of the rows that were read along with it."""
    if not isinstance(row, Model):
        return row
    fields = {name: value for name, value in vars(row).items() if name != "_state"}
    return fields | {name: plain(related) for name, related in row._state.fields_cache.items()}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def table(model):
    return list(model.objects.order_by("pk").values())


def check_query(query, *values, **constants):
    rows = query(*values, **constants)
    twin = query.__wrapped__(*values, **constants)
    found = [plain(row) for row in rows]
    wanted = [plain(row) for row in twin]
    if not twin.ordered:
        found.sort(key=str)
        wanted.sort(key=str)
    assert found == wanted, query.__name__
    return rows


def check_update(update, *values):
    rows, changes = update.__wrapped__(*values)
    with undone():
        wanted = (rows.update(**changes), table(rows.model))
    matched = update(*values)
    assert (matched, table(rows.model)) == wanted, update.__name__
    return matched


def check_insert(insert, instance, *, unless_there=False):
    model = type(instance)
    with undone():
        model.objects.bulk_create([copy.copy(instance)], ignore_conflicts=unless_there)
        wanted = table(model)
    stored = insert(instance, unless_there=unless_there)
    # PostgreSQL does not hand out the twin's id again.
    assert [row | {"id": None} for row in table(model)] == [row | {"id": None} for row in wanted], model
    if stored.pk:
        assert model_to_dict(stored) == model_to_dict(model.objects.latest("pk"))
    return stored


def check_store_fields(store_fields, instance, *names):
    with undone():
        instance.save(update_fields=names)
        wanted = table(type(instance))
    store_fields(instance, *names)
    assert table(type(instance)) == wanted, names


CHECK_BY_CODE = {
    statements.compiled(print).__code__: check_query,
    statements.compiled_update(print).__code__: check_update,
    statements.insert.__code__: check_insert,
    statements.store_fields.__code__: check_store_fields,
}


def uses():
    for package in set(PACKAGES) - {"humaneval_ratings", "infra"}:
        for found in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if not found.name.endswith(("__main__", "wsgi")):  # which start the program
                module = import_module(found.name)
                functions = inspect.getmembers(module, inspect.isfunction)
                yield from ((module, name) for name, each in functions if each.__code__ in CHECK_BY_CODE)


@pytest.fixture
def unchecked(monkeypatch):
    """Puts a check around every use. A query stays in the set until it has given a row."""
    waiting = set()

    def watch(module, name):
        statement = getattr(module, name)
        label = f"{module.__name__}.{name}"

        def checked(*values, **constants):
            result = CHECK_BY_CODE[statement.__code__](statement, *values, **constants)
            if result != []:
                waiting.discard(label)
            return result

        waiting.add(label)
        monkeypatch.setattr(module, name, checked)

    for module, name in list(uses()):
        watch(module, name)
    return waiting


def test_every_use_gives_what_its_orm_twin_gives(unchecked, tmp_path, client, settings):
    assert len(unchecked) > 20
    settings.ARENA_PAIRING_REPEATS = 1
    settings.ARENA_BOOTSTRAP = 20
    prompts = fill_pool(prompts=3, models=2)
    gold = {"prompt": "Gold", "output_a": "Right", "output_b": "Wrong", "answer": "A"}
    command("import_gold", write_jsonl(tmp_path / "gold.jsonl", [gold]))
    QualityPolicy(pk=1, gold_rate=1).save()
    round_path = start_round(tmp_path, battles_per_model=3)
    for prompt in prompts:
        Translation.objects.create(prompt=prompt, language="de", turns=["Frage"])
    Translation.objects.create(dimension=Dimension.objects.get(), language="de", turns=["Klarer?"])
    invitation = Invitation.objects.create(name="crowd")

    for path in (round_path, "/vote/", "/vote/"):
        person = Person(f"voter {invitation.participants.count()}")
        invitation.participants.create(voter=person.voter)
        page = Page(person.client.get(path, headers={"Accept-Language": "de-AT"}))
        for choice in ("left", "left", "skip", "tie"):
            person.answer(page, choice)
            page = person.look(path, headers={"Accept-Language": "de-AT"})
            if not page.action:
                break
    command("publish")
    assert client.get("/leaderboard/").status_code == 200
    assert client.get(f"/api/v1/boards/?snapshot={Dump.objects.get().name}").status_code == 200
    assert unchecked == set()
