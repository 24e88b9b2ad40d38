import json
import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from battles.models import Battle, Round
from dumps.export import export_files
from rounds.closing import settle_places
from tests.support.builders import MODELS, Person, command, download, dumped, fill_pool
from tests.support.rounds import start_round
from voting.models import Ruling, Showing, Vote
from voting.quality.rulings import rule
from voting.tasks import expire_showings

pytestmark = pytest.mark.django_db


def people(count, **fields):
    return [Person(f"voter-{number}", **fields) for number in range(count)]


def places():
    """Also checks that no place has gone missing."""
    for battle in Battle.objects.filter(round__isnull=False):
        taken = battle.showings.filter(place__in=["held", "counted"]).count()
        assert taken + battle.free_places == battle.round.votes_per_battle
    return list(Showing.objects.order_by("id").values_list("place", flat=True))


def stamps():
    return list(Vote.objects.order_by("id").values_list("eligibility", flat=True))


def later():
    return time_machine.travel(timezone.now() + timedelta(minutes=16))


def test_started_battles_are_finished_first_and_never_overfilled(tmp_path):
    fill_pool(prompts=3)
    path = start_round(tmp_path, battles_per_model=3)
    first, second, third = people(3)
    pages = [person.look(path) for person in (first, second, third)]
    assert set(pages[0].replies) == set(pages[1].replies) != set(pages[2].replies)
    for person in (first, second, third):
        while (page := person.look(path)).action:
            person.answer(page, "left")
    assert places() == ["counted"] * 6
    assert "nothing left to judge" in page.text


def test_a_skip_gives_the_place_back(tmp_path):
    fill_pool()
    path = start_round(tmp_path, votes_per_battle=1)
    first, second = people(2)
    first.vote("skip", path=path)
    second.vote(path=path)
    assert places() == ["", "counted"]


@pytest.mark.parametrize("taken", [False, True])
def test_a_vote_on_an_expired_showing_is_stored_and_counts_only_if_a_place_is_free(tmp_path, taken):
    fill_pool()
    path = start_round(tmp_path, votes_per_battle=1)
    slow, other = people(2)
    page = slow.look(path)
    assert not other.look(path).action
    with later():
        other.vote(path=path) if taken else expire_showings()
        slow.answer(page, "left")
    assert (stamps(), places()) == (
        (["eligible", "no_place"], ["", "counted"]) if taken else (["eligible"], ["counted"])
    )


def test_an_expired_showing_is_issued_again_on_the_same_sides(tmp_path):
    fill_pool()
    path = start_round(tmp_path)
    person = Person()
    page = person.look(path)
    with later():
        expire_showings()
        assert places() == [""]
        again = person.look(path)
    assert (again.action, again.authors, places()) == (page.action, page.authors, ["held"])


def test_a_provisional_voter_takes_no_place(tmp_path):
    fill_pool()
    path = start_round(tmp_path, votes_per_battle=1)
    Person(window_waived=False).vote(path=path)
    assert (stamps(), places()) == (["provisional"], [""])


@pytest.mark.parametrize("replaced", [False, True])
def test_a_vote_of_weight_zero_reopens_its_place_and_stays_out_once_replaced(tmp_path, replaced):
    fill_pool()
    path = start_round(tmp_path, votes_per_battle=1)
    first, second = people(2)
    first.vote("tie", path=path)
    settle_places(Round.objects.get(), lambda token: 0)
    assert places() == ["vacated"]
    if replaced:
        second.vote("both_bad", path=path)
    command("round", "close", "spring")
    assert places() == (["replaced", "counted"] if replaced else ["counted"])
    assert [vote["winner"] for vote in dumped("votes.jsonl")] == ["both_bad" if replaced else "tie"]


def test_authors_stay_secret_until_the_close(tmp_path):
    fill_pool(models=3)
    path = start_round(tmp_path, models=MODELS[:3], battles_per_model=2)
    person, seen = Person(), ""
    for _ in range(3):  # each output comes twice, as its author is still unknown
        page = person.look(path)
        seen += person.answer(page, "left").text + person.client.get(page.action, follow=True).text
    seen += person.client.get("/account/data.json").text
    assert not any(model in seen for model in MODELS)
    assert person.look().action is None  # every pair has been before them
    command("round", "close", "spring")
    assert page.authors[0] in person.client.get(page.action).text


def test_with_a_reveal_after_each_vote_no_output_returns(tmp_path):
    fill_pool(models=3)
    path = start_round(tmp_path, models=MODELS[:3], battles_per_model=2, reveal="vote")
    person = Person()
    assert f'href="{path}"' in person.vote(path=path).text
    assert not person.look(path).action


def test_two_tabs_cannot_unblind_each_other(tmp_path):
    fill_pool(models=3)
    path = start_round(tmp_path, models=MODELS[:3], battles_per_model=2, reveal="vote")
    person = Person()
    in_round, in_arena = person.look(path), person.look()
    assert person.look(path).action == in_round.action  # changing tabs is no way to skip
    person.answer(in_arena, "left")
    person.answer(in_round, "left")
    assert stamps() == ["eligible", "not_blind"]
    assert "counted" not in places()


def test_a_vote_after_the_close_does_not_count_and_the_shortfall_is_recorded(tmp_path):
    fill_pool()
    path = start_round(tmp_path)
    early, late = people(2)
    early.vote(path=path)
    page = late.look(path)
    command("round", "close", "spring")
    assert "This round has closed" in late.answer(page, "left").text + late.look(path).text
    assert (stamps(), places()) == (["eligible", "round_closed"], ["counted", ""])
    closing = json.loads(download(f"closing-{Round.objects.get().token}.json"))
    assert (closing["complete"], closing["votes_counted"], len(closing["shortfall"])) == (0, 1, 2)


def test_a_closed_round_keeps_its_weights_whatever_is_learnt_later(tmp_path, admin_user):
    fill_pool()
    path = start_round(tmp_path)
    hasty, trusted = people(2)
    for person in (hasty, trusted):
        person.vote(path=path)
    rule([trusted.voter.token], Ruling.Kind.TRUSTED, "Known", admin_user)
    command("round", "close", "spring")
    at_the_close = dumped("votes.jsonl")
    assert sorted(vote["weight"] for vote in at_the_close) == [0.5, 1]
    rule([hasty.voter.token, trusted.voter.token], Ruling.Kind.EXCLUDED, "Too late", admin_user)
    command("publish")
    assert dumped("votes.jsonl") == at_the_close


def test_an_excluded_voter_sees_the_same_pages_and_takes_no_place(tmp_path, admin_user):
    fill_pool(prompts=2)
    path = start_round(tmp_path, battles_per_model=2, reveal="vote")
    honest, excluded = people(2)
    rule([excluded.voter.token], Ruling.Kind.EXCLUDED, "A script", admin_user)
    seen = []
    for person in (honest, excluded):
        page = person.look(path)
        texts = [page.text, person.answer(page, "tie").text]
        texts += [person.client.get(address).text for address in ("/account/", "/account/data.json")]
        varying = r"reply \d-\d|Question \d|\w{24,64}|voter-\d|\d{4}-\S+|\d\.\d+|" + "|".join(MODELS)
        seen.append([re.sub(varying, "", text) for text in texts])
    assert seen[0] == seen[1]
    assert places() == ["counted", "vacated"]


def test_an_excluded_voter_who_votes_just_after_the_cut_gets_no_place_from_it(
    tmp_path, admin_user, monkeypatch
):
    fill_pool()
    path = start_round(tmp_path)
    good, excluded, late = people(3)
    rule([excluded.voter.token], Ruling.Kind.EXCLUDED, "A script", admin_user)
    good.vote(path=path)

    def export_and_then_vote(folder, written):
        export = export_files(folder, written)
        excluded.vote(path=path)
        return export

    with monkeypatch.context() as patch:
        patch.setattr("ratings.publishing.export_files", export_and_then_vote)
        command("publish")
    assert "1 of 2 votes counted" in command("round", "progress", "spring")
    late.vote(path=path)
    assert "1 of 1 battles complete" in command("round", "close", "spring")
    assert len(dumped("votes.jsonl")) == 2


def test_an_exclusion_reopens_places_at_once_and_lifting_it_returns_them_at_night(tmp_path, admin_user):
    fill_pool()
    person = Person()
    person.vote(path=start_round(tmp_path))
    rule([person.voter.token], Ruling.Kind.EXCLUDED, "A script", admin_user)
    assert places() == ["vacated"]
    rule([person.voter.token], Ruling.Kind.TRUSTED, "A mistake", admin_user)
    command("publish")
    assert places() == ["counted"]
