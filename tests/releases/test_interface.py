"""A program written against a release keeps working."""

import json
import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import pytest

from humaneval_ratings import old_names as engine_names
from infra import old_names as arena_names
from tests.releases import interface
from tests.support.site import CHECKOUT

OLD_NAMES = engine_names.OLD_NAMES | arena_names.OLD_NAMES
# Modules that were never offered, and whose job is gone.
REMOVED = {"voting.sessions"}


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


def test_every_module_is_importable_and_one_that_moved_has_all_its_names(released):
    moved = {old.partition(":")[0] for old in OLD_NAMES if ":" not in old or old.endswith(":*")}
    for subject, names in of_kinds(released, "module").items():
        if (name := subject.removeprefix("module ")) in REMOVED:
            continue
        module = import_module(name)
        parent, _, child = name.rpartition(".")
        if parent:
            exec(f"from {parent} import {child}", {})
        if name in moved:
            starred = {}
            exec(f"from {name} import *", starred)
            assert [each for each in names if not hasattr(module, each)] == [], name
            assert "__all__" in vars(module) or set(names) <= set(starred), name


def test_an_old_name_is_the_very_thing_that_it_stands_for():
    for old, new in OLD_NAMES.items():
        if not old.endswith(":*"):
            assert pkgutil.resolve_name(old) is pkgutil.resolve_name(new), old


@pytest.mark.parametrize("package", ["humaneval_ratings", "battles", "voting", "dumps", "ratings", "arena"])
def test_an_old_module_can_be_the_first_that_a_program_asks_for(package):
    old = next(name for name in OLD_NAMES if re.fullmatch(rf"{package}\.\w+", name))
    script = f"import importlib.util, sys; sys.exit(importlib.util.find_spec({old!r}) is None)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_only_the_tables_mention_an_old_module():
    modules = "|".join(re.escape(old) for old in OLD_NAMES if ":" not in old)
    mention = re.compile(rf"(?<![\w./])({modules})\b")
    folders = ("engine", *interface.PACKAGES[1:], "benchmarks", "docs", "templates", "tests")
    paths = [path for folder in folders for path in (CHECKOUT / folder).rglob("*")]
    texts = [
        path
        for path in paths
        if path.suffix in (".py", ".md") and path.name != "old_names.py" and ".work" not in path.parts
    ]
    assert [path for path in texts if mention.search(path.read_text("utf-8"))] == []
