"""What the explorer and the breakdowns cost, as the simulated votes grow.

python -m benchmarks.explorer_speed sqlite      # or postgresql

The baseline is the same pages at the smallest size, in the same run. No page comes from the page cache.
"""

import argparse

from benchmarks.busy_arena import arena_on, fill_to
from benchmarks.scratch_arena import page_cost

SIZES = (10_000, 1_000_000)
TAGS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    with arena_on(parser.parse_args().database):
        from django.test import Client

        client = Client(headers={"Host": "localhost"})
        for votes in SIZES:
            fill_to(votes)
            print(f"{votes:,} votes")
            for name, address in _publish().items():
                milliseconds, queries = page_cost(client, address)
                print(f"  {name:24}{milliseconds:>5.0f} ms{queries:>4} queries")


def _publish() -> dict[str, str]:
    """With every prompt tagged and retired, so that all battles can be read. Returns the pages to try."""
    from battles.models import Battle, Contestant, Prompt, Tag
    from ratings.publishing import publish

    prompts = list(Prompt.objects.order_by("pk"))
    for number in range(TAGS):
        Tag.objects.get_or_create(name=f"tag-{number}")[0].prompts.set(prompts[number::TAGS])
    Prompt.objects.update(status=Prompt.Status.RETIRED)
    publish()
    a, b = Contestant.objects.order_by("pk").values_list("name", flat=True)[:2]
    return {
        "all battles": "/battles/",
        "a model's losses": f"/battles/?model={a}&outcome=loss",
        "a tag, by disagreement": "/battles/?tag=tag-1&sort=disagreement&page=20",
        "one battle": f"/battles/{Battle.objects.earliest('pk').token}/",
        "compare": f"/leaderboard/compare/?a={a}&b={b}",
        "a model": f"/models/profile/?name={a}",
    }


if __name__ == "__main__":
    main()
