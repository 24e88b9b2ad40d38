"""How long the staff's pages take in a large arena, beside the leaderboard made anew in the same run.

python -m benchmarks.curation_speed sqlite      # or postgresql

It has 15,000 prompts, 200 models, 1,000,000 simulated votes, and a round with 10,000 battles.
"""

import argparse

from benchmarks.busy_arena import PROMPTS, arena_on, fill_to
from benchmarks.scratch_arena import fill_pool, page_cost

VOTES, ALL_PROMPTS, ALL_MODELS = 1_000_000, 15_000, 200
PAGES = [
    "/admin/",
    "/admin/review/",
    "/admin/battles/prompt/?q=question+7",
    "/admin/battles/prompt/?duplicate=yes",
    "/admin/battles/prompt/1/change/",
    "/admin/battles/prompt/coverage/",
    "/admin/battles/contestant/1/change/",
    "/admin/battles/round/1/run/",
    "/admin/battles/round/add/",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    with arena_on(parser.parse_args().database):
        from django.contrib import admin
        from django.contrib.auth.models import User
        from django.test import Client

        _fill()
        client = Client(headers={"Host": "localhost"})
        client.force_login(User.objects.create_superuser("admin"))
        tables = [f"/admin/{table._meta.label_lower.replace('.', '/')}/" for table in admin.site._registry]
        baseline, _ = page_cost(client, "/leaderboard/")
        print(f"The leaderboard: {baseline:.0f} ms")
        costs = sorted(((*page_cost(client, page), page) for page in PAGES + tables), reverse=True)
        for milliseconds, queries, page in costs:
            print(f"{page:45}{milliseconds:>6.0f} ms{milliseconds / baseline:>6.1f}x{queries:>5} queries")


def _fill() -> None:
    from arena.tasks import count_figures
    from ratings.publishing import publish
    from rounds.files import RoundFile, save_draft
    from rounds.opening import open_round
    from rounds.plan import plan_round

    fill_to(VOTES)
    fill_pool(100, ALL_MODELS, "every model")
    fill_pool(ALL_PROMPTS - PROMPTS - 100, 5, "five models")
    publish()
    models = [f"model-{number:03}" for number in range(5)]
    open_round(
        plan_round(save_draft(RoundFile("Open", models, overall_set="five models", battles_per_model=4000)))
    )
    count_figures()


if __name__ == "__main__":
    main()
