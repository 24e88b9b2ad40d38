import math

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import IntegrityError, transaction

from battles.models import Category, PairingPriority
from dumps.models import ImportedVote
from tests.support.builders import command, write_history, write_jsonl
from tests.support.full_arena import FullArena
from voting.models import FrozenWeight, Vote

pytestmark = pytest.mark.django_db

APPS = ("battles", "voting", "dumps", "ratings")
MODELS = [model for model in apps.get_models() if model._meta.app_label in APPS]
FIELDS = [field for model in MODELS for field in model._meta.fields]
WITH_CHOICES = [field for field in FIELDS if field.choices]
# A pairing priority's weight is a relative chance of being drawn, and may be far above 1.
WEIGHTS = [field for field in FIELDS if field.name == "weight" and field.model is not PairingPriority]


@pytest.fixture
def _a_row_in_every_table(tmp_path):
    FullArena(tmp_path)
    FrozenWeight.objects.create(vote=Vote.objects.first(), weight=1)


def accepted(field, candidates):
    """Those that the database stores when nothing in Python has looked at them."""
    rows = field.model._base_manager
    row = rows.filter(pk=rows.earliest("pk").pk)
    stored = []
    for value in candidates:
        try:
            with transaction.atomic():
                row.update(**{field.name: value})
                transaction.set_rollback(True)
        except IntegrityError as error:
            if "unique" not in str(error).lower():  # which is tested only once the value has passed
                continue
        stored.append(value)
    return stored


@pytest.mark.usefixtures("_a_row_in_every_table")
def test_the_database_takes_a_fields_choices_and_nothing_else():
    assert {"dumps.ImportedVote.left", "voting.Showing.left"} < set(map(str, WITH_CHOICES))
    for field in WITH_CHOICES:
        choices = [value for value, _ in field.flatchoices]
        allowed = [*choices, ""] if field.blank else choices
        assert accepted(field, [*choices, "", "other", choices[0].upper()]) == allowed, field


@pytest.mark.usefixtures("_a_row_in_every_table")
def test_the_database_takes_only_weights_from_0_to_1():
    assert {field.model for field in WEIGHTS} >= {FrozenWeight, ImportedVote}
    for field in WEIGHTS:
        candidates = [-math.inf, -0.001, 0, 0.5, 1, 1.001, math.inf, math.nan]
        assert accepted(field, candidates) == [0, 0.5, 1], field


def test_validation_gives_only_the_fields_own_error():
    for field in [field for field in WITH_CHOICES if field.editable]:
        others = [other.name for other in field.model._meta.fields if not other.choices]
        with pytest.raises(ValidationError) as refusal:
            field.model(**{field.name: "other"}).full_clean(exclude=others)
        assert refusal.value.message_dict[field.name] == ["Value 'other' is not a valid choice."]
        assert "Constraint" not in str(refusal.value)


@pytest.mark.parametrize("modality", ["smell", ""])
def test_an_admin_form_gives_only_the_fields_own_error(admin_client, modality):
    response = admin_client.post("/admin/battles/category/add/", {"name": "scents", "modality": modality})
    errors = response.context["adminform"].form.errors
    assert list(errors) == ["modality"] and len(errors["modality"]) == 1
    assert not Category.objects.exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [("weight", 1.5), ("weight", -1), ("weight", "nan"), ("weight", "inf"), ("winner", "c"), ("left", "tie")],
)
def test_an_import_names_the_bad_value_before_the_database_sees_it(tmp_path, name, value):
    write_history(tmp_path, [("x", "y", "tie")])
    write_jsonl(tmp_path / "votes.jsonl", [{"vote_id": "v", "battle_id": "b0", "winner": "tie", name: value}])
    with pytest.raises(CommandError, match=f"line 1: {name} must be"):
        command("import_dump", tmp_path)
    assert not ImportedVote.objects.exists()
