"""Fills an arena from inside a release, in a folder of sample files. Every voter is simulated."""

import json
import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.contrib.auth.models import Group, User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.test import Client

from battles.models import Contestant, Output, Prompt, Round
from dumps.models import DumpFile
from voting.models import Invitation, QualityPolicy, Ruling, Vote, Voter

PASSWORD = "a long pass phrase"
CHANCE = random.Random(1)


def fill():
    call_command("migrate", verbosity=0)
    staff = _make_staff()
    _import_files()
    QualityPolicy.objects.create(pk=1, gold_rate=0.3, parameters={"taste": 0.4})
    voters = [_new_voter(f"voter-{number}") for number in range(4)]
    _run_a_round_to_its_close(voters)
    for voter in voters:
        _vote(voter, "/vote/", times=6)
    _curate(staff)
    invitation, guest = _leave_a_round_open()
    call_command("round", "create", "rounds/autumn.toml")
    _give_votes_a_human_pace()
    call_command("publish")
    Session.objects.update(expire_date=datetime(2200, 1, 1, tzinfo=UTC))
    notes = {"password": PASSWORD, "invitation": invitation.token, "guest": guest.cookies["sessionid"].value}
    Path("notes.json").write_text(json.dumps(notes, indent=2) + "\n")


def _client():
    return Client(headers={"Host": "localhost"})


def _make_staff():
    for name, group in (("curator", "Curators"), ("organiser", "Organisers")):
        user = User.objects.create_user(name, password=PASSWORD, is_staff=True)
        user.groups.add(Group.objects.get(name=group))
    client = _client()
    client.force_login(User.objects.create_superuser("admin", password=PASSWORD))
    return client


def _import_files():
    call_command("import_prompts", "texts/question.jsonl", "--set", "texts", "--approve")
    call_command("import_outputs", *sorted(map(str, Path("texts/answers").iterdir())), "--set", "texts")
    call_command("import_translations", "texts/translations/de.jsonl", "--set", "texts")
    for name in ("pictures", "sounds"):
        call_command("import_prompts", f"{name}/prompts.csv", "--set", name, "--category", name, "--approve")
        call_command("import_outputs", name, "--set", name)
    call_command("import_gold", "gold.csv")
    call_command("import_dump", "history", "--credit", "Simulated", "--reweigh")


def _new_voter(name):
    user = User.objects.create_user(name, password=PASSWORD)
    Voter.objects.create(user=user, window_waived=True)
    client = _client()
    client.force_login(user)
    return client


def _ballot(client, path):
    found = re.search(r'action="(/vote/[0-9a-f]+/)"', client.get(path).text)
    return found and found[1]


def _vote(client, path, times):
    for _ in range(times):
        if ballot := _ballot(client, path):
            choice = CHANCE.choice(["left", "left", "right", "right", "tie", "both_bad", "skip"])
            assert client.post(ballot, {"choice": choice}).status_code == 302


def _open(name):
    call_command("round", "create", f"rounds/{name}.toml")
    call_command("round", "open", name)
    round_ = Round.objects.get(name=name)
    return round_, f"/vote/round/{round_.token}/"


def _give_votes_a_human_pace():
    Vote.objects.update(time_to_vote=timedelta(seconds=30))


def _run_a_round_to_its_close(voters):
    _, path = _open("spring")
    for voter in voters:
        _vote(voter, path, times=8)
    _give_votes_a_human_pace()
    call_command("round", "close", "spring")


def _act(staff, table, action, row):
    form = {"action": action, "_selected_action": row.pk, "reason": "An example"}
    assert staff.post(f"/admin/{table}/", form).status_code == 302


def _curate(staff):
    _act(staff, "battles/output", "take_down", Output.objects.get(contestant__name="Umber", prompt__key="1"))
    _act(staff, "battles/contestant", "retire", Contestant.objects.get(name="Vellumine Preview"))
    _act(staff, "dumps/dumpfile", "withdraw_files", DumpFile.objects.get(name="outputs.jsonl"))
    Ruling.objects.create(token=Voter.objects.last().token, kind="excluded", reason="An example")
    reporter = _new_voter("reporter")
    reporter.post(_ballot(reporter, "/vote/") + "report/", {"about": "left", "kind": "leak", "note": "Look"})
    assert Prompt.objects.filter(attachment__isnull=False).exists()


def _leave_a_round_open():
    """An invited guest has cast two of three votes, and has the next battle on the screen."""
    round_, path = _open("summer")
    invitation = Invitation.objects.create(name="team", round=round_, places=3, quota=3)
    guest = _client()
    guest.post(f"/join/{invitation.token}/", {"consent": "on", "label": "first"})
    for _ in range(2):
        guest.post(_ballot(guest, path), {"choice": "left"})
    assert _ballot(guest, path)
    return invitation, guest
