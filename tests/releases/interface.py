"""What a program may rely on, as facts about subjects. It also runs inside a release, so it stands alone.

A later release may add subjects and facts, but no fact that starts with "needs" to a subject that it had.
"""

import argparse
import ast
import inspect
import pkgutil
import re
from enum import Enum
from importlib import import_module
from pathlib import Path
from types import NoneType

from django.apps import apps
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.db.models import Model
from django.test import Client
from django.urls import URLResolver, get_resolver

BY_MACHINE = ("--workers", "--threads")  # their defaults
PACKAGES = ("humaneval_ratings", "infra", "battles", "voting", "rounds", "dumps", "ratings", "arena")
# Beside the engine and the Django models: what the users' docs name.
DOCUMENTED = re.compile(r"voting\.quality\.(ballots:\w+|parameters:Parameters|pipeline:(weigh|leave_alone))")


def describe(checkout):
    modules = public_names(checkout)
    offered = [f"{module}:{name}" for module, names in modules.items() for name in names]
    offered = [name for name in offered if _is_offered(name)]
    return {
        **outer_facts(checkout),
        **{f"module {module}": names for module, names in modules.items()},
        **{subject: facts for name in offered for subject, facts in python_facts(name).items()},
    }


def outer_facts(checkout):
    """Everything but Python names."""
    return {**_commands(), **_settings(checkout), **_routes(), **_api(), **_tasks()}


def public_names(checkout):
    """By module, the names that it defines itself or lists in `__all__`."""
    found = {}
    for root in (checkout / "engine", checkout):
        for path in sorted(path for package in PACKAGES for path in (root / package).rglob("*.py")):
            parts = path.relative_to(root).with_suffix("").parts
            if "migrations" not in parts and parts[-1] != "__main__":
                module = ".".join(parts).removesuffix(".__init__")
                names = {*_defined(path), *getattr(import_module(module), "__all__", ())}
                found[module] = sorted(name for name in names if not name.startswith("_"))
    return found


def _defined(path):
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                names = target.elts if isinstance(target, ast.Tuple) else [target]
                yield from (name.id for name in names if isinstance(name, ast.Name))


def _is_offered(name):
    module = name.partition(":")[0].split(".")
    return module[0] == "humaneval_ratings" or module[1:2] == ["models"] or DOCUMENTED.fullmatch(name)


def python_facts(name):
    """For "module:name" and, if that is a class, for its methods."""
    value = pkgutil.resolve_name(name)
    if inspect.isfunction(value):
        return {f"python {name}": _signature(value)}
    if not (inspect.isclass(value) and _is_ours(value)):
        return {f"python {name}": []}
    members = {key for base in value.__mro__ if _is_ours(base) for key in vars(base) if key[0] != "_"}
    facts = [f"has {member}" for member in sorted(members)]
    if issubclass(value, Model):
        facts += _choices(value)
    elif not issubclass(value, Enum | BaseException):
        facts += _signature(value)
    described = {f"python {name}": facts}
    for member in sorted(members):
        method = getattr(value, member, None)
        if inspect.isfunction(method) or inspect.ismethod(method):
            described[f"python {name}.{member}"] = _signature(method)
    return described


def _is_ours(value):
    return value.__module__.partition(".")[0] in PACKAGES


def _choices(model):
    label = model._meta.label
    choices = [(field.name, value) for field in model._meta.fields for value, _ in field.choices or ()]
    return [f"is {label}", *(f"{name} may be {value}" for name, value in choices)]


def _signature(function):
    facts = []
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            facts.append(f"takes any {each.kind.description}")
            continue
        facts.append(f"takes {each.name}")
        if each.kind != each.KEYWORD_ONLY:
            facts.append(f"takes {each.name} at {position}")
        if each.default is each.empty:
            facts.append(f"needs {each.name}")
        elif isinstance(each.default, bool | int | float | str):
            facts.append(f"{each.name} is {each.default!r} unless given")
    return facts


def _commands():
    from humaneval_ratings.cli import COMMANDS

    parsers = {}
    for name, app in get_commands().items():
        if app in PACKAGES:
            parsers[f"arena {name}"] = parser = argparse.ArgumentParser()
            load_command_class(app, name).add_arguments(parser)
    for name, command in COMMANDS.items():
        parsers[f"humaneval-ratings {name}"] = parser = argparse.ArgumentParser()
        command.add_arguments(parser)
    return dict(entry for name in sorted(parsers) for entry in _arguments(name, parsers[name]))


def _arguments(name, parser):
    facts, position = [], 0
    for action in parser._actions:
        if isinstance(action.choices, dict) and action.nargs == argparse.PARSER:
            for step, its_parser in action.choices.items():
                yield from _arguments(f"{name} {step}", its_parser)
            continue
        position += not action.option_strings
        for word in action.option_strings or [f"argument {position}"]:
            facts.append(f"takes {word}" if action.nargs == 0 else f"takes {word} with a value")
            facts += [f"{word} may be {choice}" for choice in action.choices or ()]
            if isinstance(action.default, NoneType | bool | int | float | str) and word not in BY_MACHINE:
                facts.append(f"{word} is {action.default!r} unless given")
            if action.required:
                facts.append(f"needs {word}")
    yield f"command {name}", facts


def _settings(checkout):
    documented = re.findall(r"^\| `([A-Z0-9_]+)`", (checkout / "docs/settings.md").read_text("utf-8"), re.M)
    described = {}
    for name in documented:
        default = getattr(settings, name, None)
        is_fixed = isinstance(default, bool | int | float | str) and name != "ARENA_LOG_FORMAT"
        described[f"setting {name}"] = [f"is {default!r} unless set"] if is_fixed else []
    return described


def _routes(patterns=None, prefix=""):
    """The names of their parts are left out, as no address shows them."""
    described = {}
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + re.sub(r"\?P<\w+>|:\w+(?=>)", "", str(each.pattern)).removeprefix("^")
        if isinstance(each, URLResolver):
            described |= _routes(each.url_patterns, route)
            continue
        # The admin's route for an app's page lists the apps, in the order that they loaded.
        listed = re.fullmatch(r"(admin/)\(([\w|]+)\)(/\$)", route)
        for spelled in [listed[1] + app + listed[3] for app in listed[2].split("|")] if listed else [route]:
            described[f"route /{spelled}"] = [f"is named {each.name}"] if each.name else []
    return described


def _api():
    schema = Client().get("/api/v1/schema/", headers={"Host": "localhost"}).json()
    described = {}
    for path, item in schema["paths"].items():
        parameters = item["get"].get("parameters", [])
        answer = item["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        described[f"api {path}"] = [
            *(f"returns {kind}" for kind in _kinds(answer)),
            *(f"takes {each['name']}" for each in parameters),
            *(f"needs {each['name']}" for each in parameters if each.get("required")),
        ]
    for name, component in schema["components"]["schemas"].items():
        fields = component["properties"].items()
        described[f"api {name}"] = [f"{field} is {' or '.join(_kinds(kind))}" for field, kind in fields]
    return described


def _kinds(schema):
    if "anyOf" in schema:
        return sorted(kind for option in schema["anyOf"] for kind in _kinds(option))
    if "items" in schema:
        return [f"a list of {kind}" for kind in _kinds(schema["items"])]
    return [schema.get("$ref", "").rpartition("/")[2] or schema.get("type", "string")]


def _tasks():
    """A message in the queue outlasts an upgrade."""
    from arena.celery import app

    for config in apps.get_app_configs():
        if config.name in PACKAGES and Path(config.path, "tasks.py").exists():
            import_module(f"{config.name}.tasks")
    ours = sorted(name for name in app.tasks if not name.startswith("celery."))
    return {f"task {name}": _signature(app.tasks[name].run) for name in ours}
