import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from battles.models import Battle, Output, Round
from humaneval_ratings.compare import compare_folder
from ratings.tasks import publish_nightly
from rounds.stuck import waiting_for_voters
from tests.support.builders import MODELS, Person, command, download, dumped, fill_pool
from tests.support.pages import words
from tests.support.round_rules import check_closed_rounds, check_places
from tests.support.rounds import start_round, write_round
from tests.support.services import free_port
from tests.support.weekly import BASELINE, judge
from voting.models import Invitation
from voting.quality.ballots import Verdict

pytestmark = pytest.mark.django_db
EARLY = {"baseline": BASELINE, "stop": "decided", "battles_per_model": 1000, "votes_per_battle": 1}


@pytest.fixture(autouse=True)
def _quick(settings):
    settings.ARENA_BOOTSTRAP = 10
    settings.ARENA_QUALITY_PIPELINE = "voting.quality.pipeline.leave_alone"


def work(person, path, votes, wish="challenger"):
    page = person.look(path)
    for _ in range(votes):
        page = judge(person.client, page, lambda prompt: wish)
    return page


def after_a_sweep():
    publish_nightly()
    check_places()
    check_closed_rounds()
    closing = Round.objects.get().closing_bytes
    return closing and json.loads(bytes(closing))


def test_only_the_finished_start_counts_and_a_stuck_battle_is_passed_over(tmp_path, client):
    fill_pool(prompts=30)
    path = start_round(tmp_path, **EARLY)
    slow, quick = Person("slow"), Person("quick")
    first = slow.look(path)
    work(quick, path, 20)
    assert after_a_sweep() is None  # twenty wins, but the first battle is still out
    slow.answer(first, "skip")
    assert after_a_sweep() is None  # the other voter can still take it
    page = work(quick, path, 1)
    Output.objects.filter(pk=Battle.objects.get(position=30).output_a_id).update(status="taken_down")
    quick.answer(page, "skip")
    (found,) = after_a_sweep()["verdicts"]
    assert (found["verdict"], found["passed_over"]) == ("better", [1, 30])
    assert found["win_rate"]["lower"] > 0.5 and found["votes"] < 20
    assert sorted(each["position"] for each in dumped("battles.jsonl") if each.get("passed_over")) == [1, 30]
    for name in ("battles.jsonl", "votes.jsonl"):
        (tmp_path / name).write_bytes(download(name))
    (board,) = compare_folder(tmp_path, BASELINE, MODELS[1]).boards
    assert (board.verdict, board.early_stop.votes) == ("b", found["votes"])
    assert board.win_rate.upper == pytest.approx(1 - found["win_rate"]["lower"])
    for page in ("/leaderboard/", "/leaderboard/compare/", f"/rounds/{Round.objects.get().token}/"):
        assert "runs a little high" in words(client.get(page))
    assert "margin of 0.1 about it (40% to 60%)" in words(client.get(page))


def the_first_voter_is_careless(ballots, parameters):
    return Verdict((ballots.voter != 0).astype(float))


def test_careless_votes_decide_nothing(tmp_path, settings):
    settings.ARENA_QUALITY_PIPELINE = f"{__name__}.the_first_voter_is_careless"
    fill_pool(prompts=30)
    path = start_round(tmp_path, **EARLY)
    careless, careful = Person("careless"), Person("careful")
    careless.answer(work(careless, path, 15), "skip")
    careful.look(path)
    assert after_a_sweep() is None and not Battle.objects.filter(passed_over=True)
    work(careful, path, 16, "baseline")
    assert after_a_sweep()["verdicts"][0]["verdict"] == "worse"


@pytest.mark.parametrize(
    "keys", [EARLY, {"close": "when_done", "battles_per_model": 8, "votes_per_battle": 1}]
)
def test_one_person_who_skips_or_spoils_everything_ends_no_round(tmp_path, settings, keys):
    settings.ARENA_QUALITY_PIPELINE = f"{__name__}.the_first_voter_is_careless"
    fill_pool(prompts=8)
    path = start_round(tmp_path, **keys)
    work(Person("visitor", window_waived=False), path, 8, "skip")
    assert after_a_sweep() is None
    work(Person("careless"), path, 8)
    assert after_a_sweep() is None and not Battle.objects.filter(passed_over=True)
    assert "wait for another voter, after a skip or a weight of 0: 8" in command(
        "round", "progress", "spring"
    )
    work(Person("careful"), path, 8, "tie")
    assert after_a_sweep()["votes_counted"] == 8


def test_a_round_waits_for_a_voter_while_an_abandoned_place_lets_one_join(tmp_path):
    fill_pool(prompts=4)
    path = start_round(tmp_path, close="when_done", voters="invited", battles_per_model=4, votes_per_battle=1)
    round_ = Round.objects.get()
    invitation = Invitation.objects.create(round=round_, places=2, idle_minutes=120)
    person = Person()
    invitation.participants.create(voter=person.voter)
    invitation.participants.create(voter=Person("never comes back").voter)
    work(person, path, 2, "skip")
    work(person, path, 2)
    for minutes, waiting in ((119, 0), (121, 2)):
        with time_machine.travel(datetime.now(UTC) + timedelta(minutes=minutes)):
            assert waiting_for_voters(round_) == waiting


def test_a_decided_contest_takes_no_more_votes_while_the_others_go_on(tmp_path):
    fill_pool(prompts=16, models=3)
    path = start_round(tmp_path, **EARLY | {"models": MODELS[1:3]})
    person = Person()
    page = person.look(path)
    for _ in range(28):
        page = judge(
            person.client, page, lambda _, page=page: "challenger" if MODELS[1] in page.authors else "tie"
        )
    assert after_a_sweep() is None
    left = []
    while page.action:
        left += page.authors
        page = judge(person.client, page, lambda _: "tie")
    assert left.count(MODELS[1]) <= 1 and left.count(MODELS[2]) == 2
    closing = after_a_sweep()
    assert [each["verdict"] for each in closing["verdicts"]] == ["better", "unclear"]
    assert json.loads(bytes(Round.objects.get().protocol_bytes))["contests"] == 2


def test_when_done_allows_for_a_skip_and_mail_that_fails_is_tried_again(
    tmp_path, settings, mailoutbox, admin_user
):
    settings.EMAIL_URL, working = "smtp://", settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    fill_pool(prompts=3)
    path = start_round(tmp_path, battles_per_model=3, close="when_done", organisers=["admin"])
    one, other = Person("one"), Person("other")
    one.vote("skip", path=path)
    one.vote(times=2, path=path)
    other.vote(times=2, path=path)
    assert after_a_sweep() is None
    other.vote(path=path)
    closing = after_a_sweep()
    assert (closing["complete"], closing["votes_counted"]) == (2, 5) and "verdicts" not in closing
    settings.EMAIL_BACKEND = working
    after_a_sweep()
    after_a_sweep()
    assert [mail.to for mail in mailoutbox] == [[admin_user.email]]


@pytest.mark.one_database
@pytest.mark.parametrize("typed", ["2030-05-31", '"2030-05-31"', "2030-06-01T01:59:59+02:00"])
def test_a_date_closes_a_round_at_its_end(tmp_path, typed):
    fill_pool()
    file = write_round(tmp_path)
    file.write_text(f"close = {typed}\n{file.read_text()}")
    command("round", "create", file)
    command("round", "open", "spring")
    midnight = datetime(2030, 6, 1, tzinfo=UTC)
    with time_machine.travel(midnight - timedelta(minutes=1)):
        person = Person()
        page = person.look(f"/vote/round/{Round.objects.get().token}/")
        assert after_a_sweep() is None
    with time_machine.travel(midnight):
        assert "This round has closed" in person.answer(page, "left").text
        assert after_a_sweep()["votes_counted"] == 0
