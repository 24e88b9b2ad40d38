"""A reload of the voting page by a voter who has judged everything, beside one by a voter who has not.

python -m benchmarks.nothing_left sqlite
python -m benchmarks.nothing_left postgresql

There are 15,000 prompts with three outputs each, and a round of 45,000 battles on them. The voter was told
two authors on every prompt, which leaves them nothing in either place.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from django.db import connection, transaction
from django.test import Client

from benchmarks.busy_arena import arena_on
from benchmarks.scratch_arena import fill_pool

if TYPE_CHECKING:
    from battles.models import Round

PROMPTS, MODELS, REPEATS = 15_000, 3, 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["postgresql", "sqlite"])
    with arena_on(parser.parse_args().database):
        from battles.models import Prompt

        round_ = _fill()
        finished = _signed_in("finished")
        _judge_everything("finished")
        other = _signed_in("other")
        other.get("/vote/")  # compiles the queries and the templates
        print("| Visit | Open arena | Round |\n|---|---|---|")
        pages = ("/vote/", f"/vote/round/{round_.token}/")

        def report(label: str, client: Client, before: Callable[[], object], repeats: int = REPEATS) -> None:
            medians = [_median(client, page, before, repeats) for page in pages]
            print(f"| {label} | {medians[0]:,.0f} ms | {medians[1]:,.0f} ms |", flush=True)

        report("Another voter gets a battle (the baseline)", other, lambda: _skip("other"))
        report("The first visit with nothing left", finished, lambda: None, repeats=1)
        report("A reload", finished, lambda: None)
        report("After a freed place and a new output", finished, lambda: _small_changes(other, pages[1]))
        decide = Prompt.objects.filter(pk=1).update
        report("After a curator's decision", finished, lambda: decide(status=Prompt.Status.APPROVED))


def _median(client: Client, page: str, before: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        before()
        start = time.perf_counter()
        assert client.get(page).status_code == 200
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def _fill() -> "Round":
    from rounds.files import RoundFile, save_draft
    from rounds.opening import open_round
    from rounds.plan import plan_round

    fill_pool(PROMPTS, MODELS)
    models = [f"model-{number:03}" for number in range(MODELS)]
    round_ = save_draft(RoundFile("large", models, overall_set="simulated", battles_per_model=2 * PROMPTS))
    open_round(plan_round(round_))
    return round_


def _signed_in(name: str) -> Client:
    from django.contrib.auth.models import User

    from voting.models import Voter

    user = User.objects.create_user(name)
    Voter.objects.create(user=user, window_waived=True, qualification=Voter.Qualification.EXEMPT)
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    return client


def _judge_everything(name: str) -> None:
    from battles.models import Battle
    from voting.models import Showing, Voter

    voter = Voter.objects.get(user__username=name)
    pairs = {prompt: (a, b) for prompt, a, b in Battle.objects.values_list("prompt", "output_a", "output_b")}
    battles = Battle.objects.bulk_create(
        Battle(prompt_id=prompt, output_a_id=a, output_b_id=b) for prompt, (a, b) in pairs.items()
    )
    judged = {"voter": voter, "left": "model_a", "state": Showing.State.VOTED, "told": True}
    Showing.objects.bulk_create(Showing(battle=each, prompt_id=each.prompt_id, **judged) for each in battles)
    if connection.vendor == "postgresql":  # as autovacuum would have
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")


@transaction.atomic
def _skip(name: str) -> None:
    from voting.models import Showing
    from voting.showings import close

    for showing in Showing.objects.filter(voter__user__username=name, state=Showing.State.OPEN):
        close(showing, Showing.State.SKIPPED)


def _small_changes(other: Client, round_page: str) -> None:
    """Neither is of any use to the finished voter."""
    from battles.models import Category, Contestant, Output, Prompt

    other.get(round_page)
    _skip("other")
    category = Category.objects.all()[0]
    prompt = Prompt.objects.create(category=category, turns=["Another"], status=Prompt.Status.APPROVED)
    Output.objects.create(prompt=prompt, contestant=Contestant.objects.all()[0], turns=["Alone"])


if __name__ == "__main__":
    main()
