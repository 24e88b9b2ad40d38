"""A throwaway arena with simulated prompts and outputs, for benchmarks that run the site's own code."""

import atexit
import os
import secrets
import shutil
import statistics
import tempfile
import time

import django
from django.core.management import call_command
from django.test import Client

REPEATS = 7
PARAGRAPH = "A **simulated** answer, with a sentence of the usual length and nothing to say. " * 4


def start_django() -> None:
    """Use a new data folder, and SQLite in it unless BENCHMARK_DATABASE_URL names an empty database.

    BENCHMARK_DATA_DIR names a folder to use instead and to keep, which saves filling a large arena twice.
    """
    if not (folder := os.environ.get("BENCHMARK_DATA_DIR")):
        folder = tempfile.mkdtemp(prefix="arena-benchmark-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ |= {
        "ARENA_DATA_DIR": folder,
        "DATABASE_URL": os.environ.get("BENCHMARK_DATABASE_URL", ""),
        "REDIS_URL": "",
        "ARENA_SECRET_KEY": secrets.token_hex(32),
        "DJANGO_SETTINGS_MODULE": "arena.settings",
    }
    import arena.celery  # noqa: F401  (or tasks would go to Celery's default broker)

    django.setup()
    call_command("migrate", verbosity=0)


def fill_pool(prompts: int, models: int, set_name: str = "simulated", categories: int = 8) -> None:
    """Approved prompts with 40 tags, each with 1,300 characters from every model."""
    from battles.models import Category, Contestant, Output, Prompt, PromptSet, Tag

    prompt_set = PromptSet.objects.create(name=set_name)
    groups = [Category.objects.get_or_create(name=f"category-{number}")[0] for number in range(categories)]
    tags = [Tag.objects.get_or_create(name=f"tag-{number}")[0] for number in range(40)]
    contestants = [Contestant.objects.get_or_create(name=f"model-{number:03}")[0] for number in range(models)]
    rendered = None
    with django.db.transaction.atomic():
        for number in range(prompts):
            prompt = Prompt.objects.create(
                prompt_set=prompt_set,
                category=groups[number % categories],
                turns=[f"Simulated question {number} of {set_name}"],
                status=Prompt.Status.APPROVED,
            )
            prompt.tags.add(tags[number % len(tags)])
            if rendered is None:
                rendered = Output(
                    prompt=prompt, contestant=contestants[0], turns=["\n\n".join([PARAGRAPH] * 4)]
                )
                rendered.derive()
            shared = {
                name: getattr(rendered, name) for name in ("turns", "html", "markdown", "lists", "headers")
            }
            Output.objects.bulk_create(
                Output(
                    prompt=prompt,
                    contestant=contestant,
                    fingerprint=f"{prompt.pk}-{contestant.pk}",
                    length=800 + (prompt.pk * 37 + contestant.pk * 101) % 1000,
                    **shared,
                )
                for contestant in contestants
            )


def page_cost(client: Client, address: str) -> tuple[float, int]:
    """The median milliseconds that it takes to make a page anew, and its queries."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from ratings.pages.serving import kept_pages

    times = []
    for _ in range(REPEATS):
        kept_pages.clear()
        with CaptureQueriesContext(connection) as queries:
            start = time.perf_counter()
            assert client.get(address, follow=True).status_code == 200
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times), len(queries)
