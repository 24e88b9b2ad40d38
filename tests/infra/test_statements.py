"""Compiled queries give what the ORM gives."""

import pytest
from django.db import IntegrityError, transaction

from battles.models import Battle, Output, Prompt
from infra.statements import Update, compiled, compiled_update, insert, store_fields
from tests.support.builders import fill_pool

pytestmark = pytest.mark.django_db


def outputs(prompt_ids, settings, *, most):
    chosen = Output.objects.filter(prompt__in=prompt_ids, settings=settings, status=Output.Status.READY)
    return chosen.select_related("prompt").order_by("-id")[:most]


def fields(instance):
    return {name: value for name, value in vars(instance).items() if name != "_state"}


def test_instances_match_for_any_list_none_and_constant():
    ids = [prompt.pk for prompt in fill_pool(prompts=3)]
    quick = compiled(outputs)
    for arguments, count in [((ids[:1], None), 2), ((ids[1:2], None), 2), ((ids, None), 5), ((ids, 7), 0)]:
        found, wanted = quick(*arguments, most=5), outputs(*arguments, most=5)
        assert len(found) == count
        assert [(fields(each), fields(each.prompt)) for each in found] == [
            (fields(each), fields(each.prompt)) for each in wanted
        ]
    assert quick([], None, most=5) == []


@pytest.mark.parametrize("key", ["100%", "%(v0)s", "' OR ''='", "\\"])
def test_text_stays_text_as_a_value_and_as_a_constant(key):
    prompt, _ = fill_pool(prompts=2)
    prompt.key = key
    store_fields(prompt, "key")
    by_value = compiled(lambda given: Prompt.objects.filter(key=given).values_list("pk", flat=True))
    by_constant = compiled(lambda: Prompt.objects.filter(key=key).values_list("pk", "turns"))
    assert (by_value(key), by_constant()) == ([prompt.pk], [(prompt.pk, prompt.turns)])


def test_an_update_counts_the_rows_that_it_matched():
    prompt, other = fill_pool(prompts=2)
    move = compiled_update(
        lambda pk, to: Update(Prompt.objects.filter(pk=pk, status="approved"), {"status": to})
    )
    assert [move(prompt.pk, "retired"), move(prompt.pk, "draft")] == [1, 0]
    assert dict(Prompt.objects.values_list("pk", "status")) == {prompt.pk: "retired", other.pk: "approved"}


def test_a_conflicting_insert_is_refused_or_passed_over():
    (prompt,) = fill_pool()
    a, b = prompt.outputs.order_by("pk")
    same = {"prompt": prompt, "output_a": a, "output_b": b}
    assert insert(Battle(**same)) == Battle.objects.get()
    assert insert(Battle(**same), unless_there=True).pk is None
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(Battle(**same))
