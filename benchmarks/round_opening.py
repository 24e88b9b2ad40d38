"""Opening a round of 1,500 simulated prompts, 20 models and 10,000 battles per model.

python -m benchmarks.round_opening

The baseline is the time that Django takes to insert the same number of rows into the same table.
"""

import time
from collections import Counter

from benchmarks.scratch_arena import fill_pool, start_django


def main() -> None:
    start_django()
    from django.core.management import call_command

    from battles.models import Battle, Contestant, PromptSet, Round

    fill_pool(prompts=1500, models=20)
    round_ = Round.objects.create(name="large", overall_set=PromptSet.objects.get())
    round_.contestants.set(Contestant.objects.all())
    start = time.perf_counter()
    call_command("round", "open", "large")
    opening = time.perf_counter() - start

    rows = list(round_.battles.values("prompt_id", "output_a_id", "output_b_id"))
    other = Round.objects.create(name="baseline")
    start = time.perf_counter()
    Battle.objects.bulk_create([Battle(round=other, **row) for row in rows], batch_size=2000)
    inserting = time.perf_counter() - start

    battles = list(round_.battles.values_list("prompt", "output_a__contestant", "output_b__contestant"))
    pairs = Counter(frozenset(battle[1:]) for battle in battles)
    played = Counter(model for battle in battles for model in battle[1:])
    on_prompt = Counter((prompt, model) for prompt, *models in battles for model in models)
    print(f"Opening: {opening:.1f} s. Inserting as many rows: {inserting:.1f} s.")
    print(f"Battles: {len(battles):,}, of which distinct: {len(set(battles)):,}")
    for name, counts in (("model", played), ("pair of models", pairs), ("model and prompt", on_prompt)):
        print(f"Battles for each {name}: {min(counts.values()):,} to {max(counts.values()):,}")


if __name__ == "__main__":
    main()
