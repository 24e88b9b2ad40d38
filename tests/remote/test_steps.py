"""A round from a script, with every reply lost once, and what other people learn of it."""

import re

import pytest
from django.contrib.auth.models import User

from battles.models import Contestant, Endpoint, GenerationJob, Round
from humaneval_client import AuthenticationError, ForbiddenError, InputError, NotFoundError, WaitTimeoutError
from humaneval_ratings.verify import verify_folder
from infra.redaction import redact
from remote.models import Token
from tests.support.builders import MODELS, Page, command, fill_pool
from tests.support.rounds import write_round
from tests.support.transactions import watching_transactions
from tests.support.weekly import BASELINE, joined, judge
from voting.models import Invitation

PROMPTS = 14
SECRET = "checkpoint-12"
WEEK = {
    "name": "Week 12",
    "models": [SECRET],
    "baseline": BASELINE,
    "overall_set": "main",
    "battles_per_model": PROMPTS,
    "votes_per_battle": 1,
    "private": True,
}


def upload_checkpoint(arena):
    rows = [{"prompt": f"Question {n}", "text": f"reply {n}-new"} for n in range(PROMPTS)]
    return arena.upload_outputs(rows, set="main", model=SECRET, unreleased=True)


def test_every_step_can_be_repeated_and_the_script_can_start_over(lab, connect, wire, tmp_path):
    fill_pool(prompts=PROMPTS)
    wire.loses_replies = True
    assert upload_checkpoint(lab).added == PROMPTS
    round_ = lab.create_round(WEEK)
    assert (round_.plan("70%").blockers, round_.plan().votes) == ([], PROMPTS)
    with pytest.raises(InputError, match="still a draft"):
        round_.wait()
    link = round_.open().invite(places=2, quota=50).url
    assert ([each.url for each in round_.invitations()], Invitation.objects.count()) == ([link], 1)
    assert lab.create_round(dict(reversed(WEEK.items()))).open().id == lab.round("Week 12").id == round_.id
    with pytest.raises(InputError, match="There is a round named"):
        lab.create_round(WEEK | {"seed": 1})
    with pytest.raises(WaitTimeoutError, match="0 of 14 votes"):
        round_.wait(timeout=0)
    assert [(each.verdict, each.win_rate) for each in round_.verdicts()] == [("unclear", None)]
    reader = connect("lab", "--read-only").round("Week 12")
    with pytest.raises(ForbiddenError, match="once it has closed"):
        reader.download(tmp_path / "results")
    page = Page((voter := joined(link)).get(link, follow=True))
    while page.action:
        page = judge(voter, page, lambda prompt: "baseline")
    assert (round_.wait().state, round_.verdicts()[0].final) == ("open", False)
    assert round_.close().state == reader.wait().state == reader.close().state == "closed"
    assert lab.create_round(WEEK).open().invite(places=2, quota=50).url == link
    (verdict,) = round_.verdicts()
    assert (verdict.model, verdict.opponent, verdict.verdict, verdict.final) == (
        SECRET,
        BASELINE,
        "worse",
        True,
    )
    for downloading in (round_, reader):
        assert verify_folder(downloading.download(tmp_path / "results")).differences == []
    (tmp_path / "results/notes.txt").touch()
    with pytest.raises(InputError, match=r"holds notes\.txt"):
        round_.download(tmp_path / "results")
    with pytest.raises(InputError, match="stays on the record"):
        round_.delete()
    round_.release().release()
    assert Round.objects.get().is_public


def test_a_verdict_is_of_the_model_that_was_asked_about_and_of_its_present_outputs(lab):
    fill_pool(prompts=PROMPTS)
    keys = WEEK | {"models": [SECRET, BASELINE], "baseline": None}
    upload_checkpoint(lab)
    round_ = lab.create_round(keys).open()
    assert "allow 0 votes" in round_.progress().hindrances[0]
    lab.decide_prompts("main", "retired", next(lab.prompts()).id)
    page = Page((voter := joined(link := round_.invite().url)).get(link, follow=True))
    while page.action:
        page = judge(voter, page, lambda prompt: "challenger")
    assert round_.wait(timeout=0).complete == PROMPTS - 1
    assert [round_.close().verdicts(model)[0].verdict for model in (SECRET, BASELINE)] == ["better", "worse"]
    other = [{"prompt": "Question 1", "text": "Something else"}]
    with pytest.raises(InputError, match="no secret"):
        lab.upload_outputs(other, "main", model=BASELINE, unreleased=True, replace=True)
    lab.upload_outputs(other, "main", model=SECRET, replace=True)
    with watching_transactions() as transactions, pytest.raises(InputError, match="replaced since"):
        lab.create_round(keys)
    assert "battles_battle" not in str(transactions)  # they may be many, and votes would wait


def test_another_organiser_gets_the_same_replies_as_if_it_were_not_there(lab, connect, tmp_path):
    fill_pool(prompts=PROMPTS)
    rival = connect("rival")

    def replies(round_id):
        def said(call):
            try:
                return repr(call())
            except (InputError, NotFoundError, ForbiddenError) as error:
                return f"{error.status} {error}"

        ask = rival._connection.call
        steps = ["", "plan/", "progress/", "verdicts/", "invitations/", "dump/"]
        return [
            *(said(lambda step=step: ask("GET", f"rounds/{round_id}/{step}")) for step in steps),
            *(
                said(lambda step=step: ask("POST", f"rounds/{round_id}/{step}/"))
                for step in ("open", "close", "release")
            ),
            said(lambda: ask("DELETE", f"rounds/{round_id}/")),
            said(rival.rounds),
            said(rival.models),
            said(lambda: list(rival.outputs(model=SECRET))),
            said(lambda: rival.save_model(SECRET, maker="Me")),
            said(lambda: rival.create_round(WEEK | {"name": "Mine"})),
            said(lambda: rival.create_round({"name": "Mine", "extends": "Week 12", "models": [MODELS[1]]})),
        ]

    before = replies("0" * 24)
    upload_checkpoint(lab)
    assert replies("0" * 24) == before
    assert replies(lab.create_round(WEEK).open().id) == before
    assert SECRET in [model.name for model in lab.models()]
    lab.upload_outputs([{"prompt": "Question 1", "text": "Later"}], "main", model="orphan", unreleased=True)
    User.objects.get(username="lab").delete()
    assert replies("0" * 24) == before
    draft = rival.create_round(write_round(tmp_path))
    draft.delete()
    assert rival.rounds() == []


def test_models_and_generation_jobs_need_what_they_need_in_the_admin(lab, connect, wire):
    fill_pool()
    assert lab.save_model(MODELS[0].upper(), maker="Reply", aliases=["reply"]).name == MODELS[0]
    assert len(list(lab.outputs(status="held"))) == 1
    for beyond in ({"unreleased": True}, {"retired": True}):
        with pytest.raises(ForbiddenError):
            lab.save_model(MODELS[0], **beyond)
    admin, wire.loses_replies = connect("admin", is_superuser=True), True
    Endpoint.objects.create(name="local", base_url="http://127.0.0.1:1/v1")
    with pytest.raises(InputError, match="api_name: A model with an endpoint"):
        admin.save_model("new", endpoint="local")
    admin.save_model("new", endpoint="local", api_name="new")
    with pytest.raises(InputError, match="would meet none"):
        admin.generate("new", "main")
    with pytest.raises(WaitTimeoutError):
        admin.generate("new", "main", timeout=0, unmatched="adopt")
    path = f"generations/{GenerationJob.objects.get().pk}/"
    assert [admin._connection.call("POST", path + step).state for step in ("stop/", "restart/")] == [
        "stopped",
        "waiting",
    ]
    assert admin.save_model("new", retired=True).retired and Contestant.objects.count() == 3


def test_a_token_from_the_admin_is_shown_once_stored_hashed_and_ends_with_its_revocation(
    connect, client, admin_client
):
    lab = connect()
    client.force_login(User.objects.create_user("colleague", is_staff=True))
    page = client.post("/admin/remote/token/add/", {"name": "CI", "days": 30}, follow=True).text
    secret = re.search(r"<code>(\w+\.\w+)</code>", page)[1]
    hidden = secret.partition(".")[2]
    assert hidden not in client.get("/admin/remote/token/").text + repr(
        list(Token.objects.values())
    ) + redact(secret)
    assert (
        client.get("/api/v1/manage/", headers={"Authorization": f"Bearer {secret}"}).json()["username"]
        == "colleague"
    )
    everyones = {"action": "revoke", "_selected_action": Token.objects.values_list("pk", flat=True)}
    client.post("/admin/remote/token/", everyones)
    assert (lab.whoami().username, Token.objects.filter(revoked=True).count()) == ("lab", 1)
    User.objects.filter(username="lab").update(is_staff=False)
    with pytest.raises(AuthenticationError, match="no longer"):
        lab.whoami()
    with pytest.raises(Exception, match="not an active member of staff"):
        command("token", "lab")
    admin_client.post("/admin/remote/token/", everyones)
    with pytest.raises(AuthenticationError, match="revoked"):
        lab.whoami()
