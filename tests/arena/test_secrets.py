"""Rows, exports and counts in the admin. `FullArena` has made what could leak."""

import io
import re
import zipfile
from collections import defaultdict

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import RequestFactory

from battles.models import Dimension, Round
from battles.visibility import public_rounds
from rounds.closing import release
from tests.arena import who_may
from tests.support.private_round import SECRET
from voting.models import Invitation

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.filterwarnings("ignore:Pagination may yield"),  # from autocompletes that no form uses
]
OUTSIDERS = ("curator", "organiser", "deputy")


def table_of(model):
    return f"/admin/{model._meta.app_label}/{model._meta.model_name}/"


def page_of(row, page="change"):
    return f"{table_of(row)}{row.pk}/{page}/"


def text_of(response):
    assert response.status_code < 500
    data = response.getvalue()
    if data.startswith(b"PK"):  # a workbook
        book = zipfile.ZipFile(io.BytesIO(data))
        data = b"".join(map(book.read, book.namelist()))
    return data.decode()


def doors(arena, client, model, actions):
    """Each way to read a table, with the response."""
    table = table_of(model)
    yield "list", client.get(table, {"_facets": "True"})
    yield "search", client.get(table, {"q": "secret"})
    yield "add", client.get(f"{table}add/")
    for relation in model._meta.related_objects[:1]:
        source = relation.related_model._meta
        field = {"app_label": source.app_label, "model_name": source.model_name}
        yield "autocomplete", client.get("/admin/autocomplete/", field | {"field_name": relation.field.name})
    for row in (*arena.private.rows, arena.crowd):
        if isinstance(row, model):
            for page in ("change", "history", "delete"):
                yield "row", client.get(page_of(row, page))
    for row in arena.private.in_use:
        if isinstance(row, model):
            yield "delete", client.get(page_of(row, "delete"))
    ticked = {"_selected_action": list(model.objects.values_list("pk", flat=True))}
    for action in actions:
        if action.startswith("export"):
            yield "export", client.post(table, ticked | {"action": action})
        if action == "delete_selected":  # only as far as the page that asks
            yield "delete", client.post(table, ticked | {"action": action})


def secrets_found(arena, role, tables=None):
    """By table and door. Without `tables`, in all that the role may view."""
    request = RequestFactory().get("/admin/")
    request.user = arena.people[role].user
    found = defaultdict(set)
    with arena.client(role) as client:
        for model in map(apps.get_model, tables) if tables else admin.site._registry:
            page = admin.site.get_model_admin(model)
            if page.has_view_permission(request):
                for door, response in doors(arena, client, model, page.get_actions(request)):
                    found[model._meta.label_lower, door].update(SECRET.findall(text_of(response)))
    return {door: secrets for door, secrets in found.items() if secrets}


@pytest.mark.parametrize("role", OUTSIDERS)
@pytest.mark.one_database
def test_other_staff_find_no_secret_in_any_list_row_form_or_export(arena, role):
    assert secrets_found(arena, role) == {}


@pytest.mark.parametrize(
    ("role", "listing"),
    [("owner", who_may.OWNERS_SECRETS), ("admin", who_may.ADMINS_SECRETS)],
    ids=["owner", "admin"],
)
def test_the_same_search_finds_the_secrets_for_those_who_may_know_them(arena, role, listing):
    lines = [line.split() for line in listing.strip().splitlines()]
    found = secrets_found(arena, role, {table for table, *_ in lines})
    for table, door, *secrets in lines:
        assert found.get((table, door), set()) >= set(secrets), (table, door)


@pytest.mark.parametrize("role", [*OUTSIDERS, "owner"])
def test_only_its_owner_opens_a_private_rounds_rows_and_media(arena, role):
    addresses = [page_of(row) for row in arena.private.rows]
    addresses.append(f"/admin/battles/output/media/output/{arena.private.picture.pk}/")
    with arena.client(role) as client:
        for address in addresses:
            assert (client.get(address).status_code == 200) == (role == "owner"), address


def test_coverage_names_an_unreleased_model_only_to_its_owner(arena):
    for role in ("curator", "deputy", "owner"):
        with arena.client(role) as client:
            assert ("secret-model" in client.get("/admin/battles/prompt/coverage/").text) == (role == "owner")


def test_counts_leave_out_what_is_hidden(arena):
    def counts(role):
        with arena.client(role) as client:
            overview = client.get("/admin/").context
            prompts = client.get("/admin/battles/prompt/", {"q": "Known to curators"}).text
        outputs = int(re.search(r'field-output_count">(\d+)', prompts)[1])
        _, held, reports = (count for _, count, _ in overview["waiting"])
        return {"outputs": outputs, "held": held, "reports": reports, "counted": overview["counted"]}

    theirs, owners = counts("curator"), counts("owner")
    hidden = {name: owners[name] - theirs[name] for name in owners}
    assert hidden == {"outputs": 1, "held": 1, "reports": 2, "counted": 1}


def test_a_query_string_cannot_list_the_models_of_a_round(arena):
    with arena.client("curator") as client:
        assert client.get("/admin/battles/contestant/", {"rounds": arena.private.round.pk}).status_code == 400


def test_an_action_passes_over_hidden_rows(arena):
    output = arena.private.output
    with arena.client("curator") as client:
        client.post(table_of(output), {"action": "keep_away", "_selected_action": output.pk})
        assert type(output).objects.get(pk=output.pk).status == "ready"


def test_releasing_the_round_shows_curators_its_model_and_not_its_participants(arena):
    release(Round.objects.get(pk=arena.private.round.pk))
    assert "model" in secrets_found(arena, "curator", ["battles.output"])["battles.output", "export"]
    assert secrets_found(arena, "organiser", ["voting.invitation"]) == {}


def test_a_round_and_the_gate_agree_on_whether_it_is_public(arena):
    assert {each.name for each in Round.objects.all() if each.is_public} == {"spring"}
    assert [each.name for each in public_rounds()] == ["spring"]


@pytest.mark.parametrize(("role", "stored"), [("curator", False), ("owner", True)])
def test_outputs_cannot_be_imported_under_a_hidden_name(arena, role, stored):
    file = SimpleUploadedFile("answers.csv", b"prompt,model,text\nQuestion 0,SECRET-MODEL,Forged\n")
    with arena.client(role) as client:
        page = client.post("/admin/battles/output/import/", {"file": file, "set_name": "main", "save": "1"})
        assert arena.private.model.outputs.filter(prompt__prompt_set__name="main").exists() == stored
    assert ("you cannot import outputs under the name" in page.text) != stored
    assert bool(SECRET.search(page.text)) == stored


@pytest.mark.parametrize("changes_voters", [False, True])
def test_the_open_arenas_invitations_are_for_staff_who_may_change_voters(arena, changes_voters):
    if changes_voters:
        arena.people["organiser"].user.user_permissions.add(Permission.objects.get(codename="change_voter"))
    form = {"name": "Mine now", "places": 5, "quota": 5}
    with arena.client("organiser") as client:
        client.post(page_of(arena.crowd), form)
        client.post("/admin/voting/invitation/add/", form)
        assert Invitation.objects.filter(name="Mine now").count() == (2 if changes_voters else 0)
    assert bool(secrets_found(arena, "organiser", ["voting.invitation"])) == changes_voters


@pytest.mark.parametrize(
    ("maker", "rounds", "changes"),
    [
        ("organiser", [], True),
        ("organiser", ["draft"], True),
        ("organiser", ["draft", "secret-round"], False),
        ("owner", [], False),
        ("owner", ["draft"], False),
        (None, [], False),
        (None, ["draft"], True),
        (None, ["draft", "secret-round"], False),
    ],
)
def test_an_organiser_changes_only_a_dimension_that_is_theirs_alone(arena, maker, rounds, changes):
    prompt_set = arena.private.prompt.prompt_set
    form = {"name": "tone", "criterion": "Kinder?", "prompt_set": prompt_set.pk}
    if maker:
        arena.people[maker].client.post("/admin/battles/dimension/add/", form)
    else:
        Dimension.objects.create(**form | {"prompt_set": prompt_set})
    dimension = Dimension.objects.get(name="tone")
    dimension.rounds.set(Round.objects.filter(name__in=rounds))
    with arena.client("organiser") as client:
        response = client.post(page_of(dimension), form | {"criterion": "Ruder?"})
        assert response.status_code == (302 if changes else 403)
        assert Dimension.objects.filter(criterion="Ruder?").exists() == changes
