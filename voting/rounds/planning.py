"""A round's plan, with what only the voting side knows: how long a vote takes, and the gold tasks."""

from statistics import median

from battles.models import Round
from battles.rounds.plan import Plan, make_plan
from voting.models import QualityPolicy, Vote
from voting.qualification import shortage_of_tasks

ASSUMED_SECONDS = 60.0
FEWEST_VOTES_TIMED, MOST_VOTES_TIMED = 50, 1000


def plan_round(round_: Round) -> Plan:
    times = Vote.objects.order_by("-id").values_list("time_to_vote", flat=True)[:MOST_VOTES_TIMED]
    measured = len(times) >= FEWEST_VOTES_TIMED
    plan = make_plan(round_, median(time.total_seconds() for time in times) if measured else ASSUMED_SECONDS)
    if round_.qualification and (shortage := shortage_of_tasks(QualityPolicy.current(), round_)):
        plan.blockers.append(shortage)
    return plan


def describe(plan: Plan) -> list[tuple[str, str]]:
    return [
        ("Battles", f"{plan.battles:,}"),
        ("Votes", f"{plan.votes:,}"),
        (f"Voter-hours, at {plan.seconds_per_vote:.0f} s a vote", f"{plan.voter_hours:,.1f}"),
        ("Fewest voters", f"{plan.fewest_voters:,}"),
        ("Expected 95% interval", f"±{plan.interval_points:.0f} points"),
    ]
