"""Jobs on prompts, outputs and gold tasks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.utils import timezone

from benchmarks.long_jobs.setting_up import Job, admin, command, in_admin, pool_for_rounds, write_rows
from benchmarks.scratch_arena import PARAGRAPH, fill_pool


def prompts(scale: float) -> Job:
    count = int(15_000 * scale)
    run = command("import_prompts", _prompts_file("prompts", count), "--set", "prompts", "--approve")
    return Job(f"Importing {count:,} prompts", run)


def outputs(scale: float) -> Job:
    count = int(1500 * scale)
    command("import_prompts", _prompts_file("to answer", count), "--set", "to answer")()
    run = command("import_outputs", _outputs_file("outputs", count), "--set", "to answer")
    return Job(f"Importing {20 * count:,} outputs", run)


def newer_outputs(scale: float) -> Job:
    count = int(1500 * scale)
    command("import_prompts", _prompts_file("to answer again", count), "--set", "again")()
    command("import_outputs", _outputs_file("older", count), "--set", "again")()
    run = command("import_outputs", _outputs_file("newer", count), "--set", "again", "--replace")
    return Job(f"Replacing {20 * count:,} outputs", run)


def newer_prompts(scale: float) -> Job:
    count = int(15_000 * scale)
    into = "--set", "to reword", "--approve"
    command("import_prompts", _prompts_file("to reword", count), *into)()
    run = command("import_prompts", _prompts_file("reworded", count), *into, "--replace")
    return Job(f"Replacing {count:,} prompts", run)


def approve(scale: float) -> Job:
    count = int(15_000 * scale)
    again = "import_prompts", _prompts_file("to approve", count), "--set", "to approve"
    command(*again)()
    return Job(f"Importing {count:,} drafts again, to approve them", command(*again, "--approve"))


def translations(scale: float) -> Job:
    count = int(15_000 * scale)
    command("import_prompts", _prompts_file("to translate", count), "--set", "to translate")()
    return Job(f"Importing {count:,} translations", _translating("to translate", "first", count))


def newer_translations(scale: float) -> Job:
    count = int(15_000 * scale)
    command("import_prompts", _prompts_file("to retranslate", count), "--set", "to retranslate")()
    _translating("to retranslate", "first", count)()
    return Job(f"Replacing {count:,} translations", _translating("to retranslate", "second", count))


def discard(scale: float) -> Job:
    from battles.models import PromptSet

    count = pool_for_rounds("to discard", int(1500 * scale), models=20)
    page = f"battles/promptset/{PromptSet.objects.get(name='to discard').pk}/delete/"
    return Job(f"Deleting a set with {count:,} outputs", in_admin(page, {"post": "yes"}))


def rename(scale: float) -> Job:
    from battles.models import Contestant

    pool_for_rounds("to rename", int(15_000 * scale), models=1)
    model = Contestant.objects.get(name="model-000")
    form = {"name": model.name, "aliases": "Renamed", "produces": "text", "token_limit_as": "max_tokens"}
    run = in_admin(f"battles/contestant/{model.pk}/change/", form | {"reasoning_tokens": 0})
    return Job(f"Renaming a model with {model.outputs.count():,} outputs", run, has_baseline=False)


def review(scale: float) -> Job:
    from battles.models import PromptSet

    count = pool_for_rounds("to review", int(3000 * scale), models=20)
    page = f"battles/output/?prompt__prompt_set__id__exact={PromptSet.objects.get(name='to review').pk}"
    form = {"action": "keep_away", "select_across": 1, "_selected_action": 0, "index": 0}
    return Job(f"Keeping {count:,} outputs from voters", in_admin(page, form))


def adopt(scale: float) -> Job:
    from battles.models import Contestant, Endpoint, GenerationSettings, PromptSet

    count = pool_for_rounds("to adopt", int(3000 * scale), models=20)
    endpoint = Endpoint.objects.create(name="never called", base_url="http://127.0.0.1:1/v1")
    form = {
        "contestants": Contestant.objects.create(name="newcomer", endpoint=endpoint, api_name="new").pk,
        "prompt_set": PromptSet.objects.get(name="to adopt").pk,
        "settings": GenerationSettings.default().pk,
        "unmatched": "adopt",
    }
    return Job(
        f"Recording the settings of {count:,} outputs",
        in_admin("battles/generationjob/add/", form),
        has_baseline=False,
    )


def takedown(scale: float) -> Job:

    from battles.models import Prompt
    from battles.takedowns import take_down

    models = int(500 * scale)
    pool_for_rounds("to take down", 1, models)
    prompt = Prompt.objects.get(prompt_set__name="to take down")
    run = partial(take_down, prompt, admin(), "A benchmark.")
    return Job(f"Taking down a prompt with {models:,} outputs", run)


def gold(scale: float) -> Job:
    count = int(1500 * scale)
    return Job(f"Importing {count:,} gold tasks", _gold_import("gold", count))


def stand_ins(scale: float) -> Job:
    from battles.models import Contestant
    from voting.gold.making import replace_retired_authors
    from voting.models import GoldTask

    count = int(1500 * scale)
    retiring = Contestant.objects.create(name="retiring")
    _gold_import("outdated gold", count, model_a=retiring.name)()
    Contestant.objects.filter(pk=retiring.pk).update(retired_at=timezone.now())
    run = partial(replace_retired_authors, GoldTask.objects.all())
    return Job(f"Finding stand-ins for {count:,} gold tasks", run)


def _translating(set_name: str, version: str, count: int) -> Callable[[], object]:
    from battles.translating.importing import import_translations

    rows = ({"id": f"p{each}", "text": f"{version} {each}. {PARAGRAPH}"} for each in range(count))
    return partial(import_translations, write_rows(f"{set_name} {version}", rows), set_name, "fr")


def _prompts_file(name: str, count: int) -> Path:
    return write_rows(
        name, ({"id": f"p{each}", "text": f"{name} {each}. {PARAGRAPH}"} for each in range(count))
    )


def _outputs_file(name: str, prompts: int) -> Path:
    rows = (
        {"prompt_id": f"p{prompt}", "model": f"imported-{model}", "text": f"{name} {model}. {PARAGRAPH * 4}"}
        for model in range(20)
        for prompt in range(prompts)
    )
    return write_rows(name, rows)


def _gold_import(name: str, count: int, **columns: str) -> Callable[[], object]:
    """The stand-ins are sought among 30,000 outputs."""
    fill_pool(prompts=1500, models=20, set_name=f"beside {name}")
    rows = (
        {
            "prompt": f"{name} {number}. {PARAGRAPH}",
            "output_a": f"Right. {PARAGRAPH * 4}",
            "output_b": f"Wrong. {PARAGRAPH * 4}",
            "answer": "a",
            **columns,
        }
        for number in range(count)
    )
    return command("import_gold", write_rows(name, rows))
