from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib import admin
from django.test import Client
from django.urls import resolve
from django.utils import timezone

from remote.models import Token
from tests.arena import who_may
from tests.support.full_arena import ROLES
from tests.support.private_round import SECRET
from tests.support.routes import all_routes

pytestmark = pytest.mark.django_db
LINES = [line.split() for line in who_may.ROUTES.splitlines() if line]
MANAGE_LINES = [
    (method, f"/api/v1/manage/{path.removeprefix('.')}", expected)
    for method, path, *expected in map(str.split, who_may.MANAGE_ROUTES.strip().splitlines())
]
TABLES = {name: rights for name, *rights in map(str.split, who_may.TABLES.strip().splitlines())}
# The right that each standard page needs.
TABLE_PAGES = [
    ("GET", "", "v"),
    ("GET", "{pk}/change/", "v"),
    ("GET", "{pk}/history/", "v"),
    ("POST", "add/", "a"),
    ("POST", "{pk}/change/", "c"),
    ("GET", "{pk}/delete/", "d"),
]


def table_path(name, page, pk=1):
    return f"/admin/{name.replace('.', '/')}/{page.format(pk=pk)}"


def outcome(arena, role, method, address, **options):
    """A POST sends the query as its form."""
    path, _, form = address.partition("?")
    with arena.client(role, **options) as client:
        if method == "GET":
            response = client.get(address)
        else:
            response = client.post(path, form, "application/x-www-form-urlencoded")
    entitled = role == "admin" and path.startswith("/admin/")
    if not entitled and SECRET.search(response.getvalue().decode(errors="replace")):
        return "leaks"
    if response.status_code not in (301, 302):
        return str(response.status_code)
    return "sign-in" if response.url.startswith(("/accounts/login/", "/admin/login/")) else "moves"


def test_every_route_is_in_the_table(arena):
    paths = [arena.path(path).partition("?")[0] for _, path, *_ in LINES + MANAGE_LINES]
    pages = ["{pk}/", *(page for _, page, _ in TABLE_PAGES)]  # the first only redirects to the change page
    paths += [table_path(name, page) for name in TABLES for page in pages]
    missing = {route for route, _ in all_routes()} - {resolve(path).route for path in paths}
    assert missing == who_may.SHADOWED


def test_each_role_gets_what_the_table_says_from_each_route(arena):
    wrong = []
    for method, path, *expected in LINES:
        got = [outcome(arena, role, method, arena.path(path)) for role in ROLES]
        if got != (expected * len(ROLES) if len(expected) == 1 else expected):
            wrong.append(" ".join([method, path, *got]))
    assert not wrong, "\n".join(wrong)


def test_each_token_gets_what_the_table_says_from_each_route_of_the_write_api(arena):
    def token(role, **fields):
        terms = {"expiry_date": timezone.now() + timedelta(days=1), **fields}
        return Token.objects.create_key(name="test", user=arena.people[role].user, **terms)[1]

    admitted = [*map(token, ROLES[2:]), token("admin", read_only=True)]
    refused = [
        "",
        admitted[2][:-1],
        token("admin", expiry_date=timezone.now()),
        token("admin", revoked=True),
        token("voter"),
    ]
    wrong = []
    for method, path, expected in MANAGE_LINES:
        got = []
        for secret in admitted + refused:
            with arena.client("admin") as client:  # a session counts for nothing here
                reply = client.generic(
                    method, arena.path(path), "{}", headers={"Authorization": f"Bearer {secret}"}
                )
            got.append(
                "leaks"
                if secret not in admitted[2:] and SECRET.search(reply.text)
                else str(reply.status_code)
            )
        if got != expected + ["401"] * len(refused):
            wrong.append(" ".join([method, path, *got]))
    assert not wrong, "\n".join(wrong)
    schema = Client().get("/api/v1/manage/schema/").json()
    assert sum(map(len, schema["paths"].values())) == len(MANAGE_LINES)


@pytest.mark.one_database
def test_each_role_has_the_rights_that_the_table_says_in_the_admin(arena):
    wrong = []
    for name, rights_of_staff in TABLES.items():
        pk = apps.get_model(name).objects.latest("pk").pk
        for method, page, right in TABLE_PAGES:
            got = [outcome(arena, role, method, table_path(name, page, pk)) for role in ROLES]
            refused = ("moves",) if (name, page) in who_may.REDIRECTING else ("403",)
            staff = [("200", "moves") if right in rights else refused for rights in rights_of_staff]
            allowed = [("sign-in",), ("sign-in",), *staff]
            if any(each not in outcomes for each, outcomes in zip(got, allowed, strict=True)):
                wrong.append(" ".join([method, table_path(name, page), *got]))
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("role", "column", "listed"),
    [("curator", 0, who_may.CURATORS_ACTIONS), ("organiser", 1, who_may.ORGANISERS_ACTIONS)],
)
def test_staff_have_only_the_listed_actions(arena, rf, role, column, listed):
    request = rf.get("/admin/")
    request.user = arena.people[role].user
    pages = {model._meta.label_lower: page for model, page in admin.site._registry.items()}
    offered = {name: " ".join(page.get_actions(request)) for name, page in pages.items()}
    visible = [name for name in pages if "v" in TABLES[name][column]]
    assert {name: offered[name] for name in visible if offered[name]} == listed


def test_no_route_takes_a_post_without_the_csrf_token(arena):
    paths = {arena.path(path) for _, path, *_ in LINES} | {table_path(name, "add/") for name in TABLES}
    for path in paths:
        # The API has no sessions, and takes no POST at all.
        refusals = ("403", "404", "405") if path.startswith("/api/") else ("403",)
        assert outcome(arena, "admin", "POST", path, enforce_csrf_checks=True) in refusals, path


def test_a_nul_and_broken_unicode_are_a_server_error_on_no_route(arena):
    bad = "a%00%ED%A0%80%FF"
    for method, template, *_ in LINES:
        role = "admin" if template.startswith("/admin/") else "voter"
        path, _, form = arena.path(template).partition("?")
        names = {"q", "next", "round", "name", *(field.partition("=")[0] for field in form.split("&"))}
        spoilt = [f"{path}?" + "&".join(f"{name}={bad}" for name in sorted(names))]
        if "{" in template:
            spoilt.append(arena.path(template, **dict.fromkeys(arena.names, bad)))
        for address in spoilt:
            assert outcome(arena, role, method, address) != "500", address
