"""A program written against a release keeps working."""

import json
from importlib import import_module

import pytest

from tests.releases import interface
from tests.support.site import CHECKOUT


@pytest.fixture(scope="module")
def released(release):
    return json.loads((release / "interface.json").read_text())


def of_kinds(described, *kinds):
    return {subject: facts for subject, facts in described.items() if subject.split()[0] in kinds}


def breaks(then, now):
    found = []
    for subject, facts in then.items():
        if subject not in now:
            found.append(f"{subject} is gone")
            continue
        for fact in sorted(set(facts) ^ set(now[subject])):
            if fact in facts and not fact.startswith("needs"):
                found.append(f"{subject}: no longer {fact!r}")
            elif fact not in facts and fact.startswith("needs"):
                found.append(f"{subject}: now {fact!r}")
    return found


def test_a_loss_or_a_new_need_is_a_break_and_an_addition_is_none():
    then = {"f": ["takes a", "needs a"]}
    assert breaks(then, {"f": ["takes a", "takes b"], "g": ["needs c"]}) == []
    assert breaks(then, {"f": ["takes b", "needs b"]}) == ["f: now 'needs b'", "f: no longer 'takes a'"]
    assert breaks(then, {}) == ["f is gone"]


def test_its_commands_flags_settings_routes_api_fields_and_tasks_remain(released):
    then = of_kinds(released, "command", "setting", "route", "api", "task")
    assert breaks(then, interface.outer_facts(CHECKOUT)) == []


def test_the_engine_the_models_and_the_documented_names_keep_their_signatures(released):
    then, now = of_kinds(released, "python"), {}
    for subject in then:
        name = subject.removeprefix("python ")
        if "." not in name.partition(":")[2]:  # methods come with their class
            now |= interface.python_facts(name)
    assert breaks(then, now) == []


def test_every_module_is_importable(released):
    for subject in of_kinds(released, "module"):
        import_module(subject.removeprefix("module "))
