"""Processor time to choose a battle in a simulated pool, beside a uniform draw from all pairs.

python -m benchmarks.pairing_speed
"""

import secrets
import statistics
import time
from collections.abc import Callable
from datetime import timedelta

from benchmarks.scratch_arena import fill_pool, start_django

PROMPTS, CHOICES, OTHER_VOTERS = 100, 200, 500


def uniform_battle(voter):
    from battles.pool import entries_by_prompt, open_arena_battle, possible_pairs
    from voting.choosing import _histories, _walk_prompts

    (prompt_id,) = next(_walk_prompts(voter))
    told = _histories(voter, [prompt_id])[prompt_id].told
    blind = [entry for entry in entries_by_prompt([prompt_id])[prompt_id] if entry.output_id not in told]
    return open_arena_battle(prompt_id, secrets.choice(possible_pairs(blind)))


def vote(voters, battles) -> None:
    from voting.models import Eligibility, Showing, Vote

    showings = Showing.objects.bulk_create(
        Showing(voter=voter, battle=battle, prompt_id=battle.prompt_id, told=True, state=Showing.State.VOTED)
        for voter in voters
        for battle in battles
    )
    Vote.objects.bulk_create(
        Vote(showing=showing, eligibility=Eligibility.ELIGIBLE, time_to_vote=timedelta(seconds=9))
        for showing in showings
    )


def milliseconds(choose: Callable, voter) -> float:
    times = []
    for _ in range(CHOICES):
        start = time.process_time()
        battle = choose(voter)
        times.append(time.process_time() - start)
        vote([voter], [] if battle.showings.filter(voter=voter).exists() else [battle])
    return 1000 * statistics.mean(times)


def main() -> None:
    start_django()
    from django.db import transaction

    from battles.models import Battle, RecentPairing
    from battles.shares import MEMORY
    from voting.choosing import choose_battle
    from voting.models import Vote, Voter

    print("| Models on a prompt | Votes stored | Adaptive, ms | Uniform, ms |\n|---|---|---|---|")
    for models in (50, 300):
        with transaction.atomic():
            fill_pool(PROMPTS, models)
            RecentPairing.objects.bulk_create(
                RecentPairing(first=n % models + 1, second=(n + 7) % models + 1, repeat=n % 10 == 0)
                for n in range(MEMORY)
            )
            voters = Voter.objects.create(), Voter.objects.create()
            for others in (0, OTHER_VOTERS):
                vote(Voter.objects.bulk_create(Voter() for _ in range(others)), Battle.objects.all()[:100])
                stored = Vote.objects.count()
                adaptive, uniform = map(milliseconds, (choose_battle, uniform_battle), voters)
                print(f"| {models} | {stored:,} | {adaptive:.1f} | {uniform:.1f} |", flush=True)
            transaction.set_rollback(True)


if __name__ == "__main__":
    main()
