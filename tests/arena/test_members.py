"""An arena for members, and the pages that its staff write."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from humaneval_ratings.cli import main
from ratings.models import OwnPage
from tests.arena.who_may import ROUTES
from tests.support.builders import Person, command, fill_pool
from tests.support.full_arena import FullArena
from voting.models import Invitation

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]
WAYS_IN = ("/accounts/", "/join/", "/pages/privacy/")


def test_no_route_gives_a_visitor_anything_but_a_way_in_or_a_legal_notice(settings, tmp_path):
    arena = FullArena(tmp_path)
    settings.ARENA_ACCESS = "members"
    OwnPage.objects.create(slug="privacy", language="en", title="Privacy")
    for method, template in (line.split()[:2] for line in ROUTES.splitlines() if line):
        for headers in ({}, {"Authorization": "Bearer guess"}):
            with arena.client("visitor") as client:
                reply = client.generic(method, path := arena.path(template), headers=headers)
            assert reply.status_code in (302, 401, 403, 404) or path.startswith(WAYS_IN), path
            assert not any(secret in reply.text for secret in ("aardvark", "About us", "spring")), path
    visitor, member = Client(), arena.people["voter"].client
    assert [visitor.get(path).status_code for path in ("/pages/privacy/", "/healthz")] == [200, 200]
    token = {"Authorization": f"Bearer {command('token', 'admin').split()[0]}"}
    for path in ("/api/v1/leaderboard/", "/downloads/latest/votes.jsonl"):
        for reply in (member.get(path), visitor.get(path, headers=token)):
            assert reply.status_code == 200 and "private" in reply["Cache-Control"]
            assert "public" not in reply["Cache-Control"]


def test_the_engine_fetches_a_dump_with_a_token_only_when_told_to_send_it(
    live_server, admin_user, settings, tmp_path, monkeypatch, capsys
):
    settings.ARENA_ACCESS = "members"
    fill_pool()
    Person().vote()
    command("publish")
    fetch = ["fetch", live_server.url, "--out", str(tmp_path / "dump")]
    monkeypatch.setenv("ARENA_TOKEN", "guess")
    assert main([*fetch, "--with-token"]) and "does not accept this token" in capsys.readouterr().err
    monkeypatch.setenv("ARENA_TOKEN", command("token", "admin").split()[0])
    assert main(fetch) and "for members only" in capsys.readouterr().err
    assert main([*fetch, "--with-token"]) == 0


def test_an_account_comes_by_invitation_and_not_by_signing_up(settings, client):
    settings.ARENA_ACCESS = "members"
    fields = {"username": "new", "password1": "a long phrase", "password2": "a long phrase", "consent": "on"}
    assert "signup" not in client.post("/accounts/signup/", fields, follow=True).text
    assert not User.objects.exists()
    client.post(f"/join/{Invitation.objects.create(name='team').token}/", {"consent": "on"})
    assert client.get("/leaderboard/").status_code == 200


def test_staff_write_pages_by_language_and_their_markup_is_harmless(admin_client, client):
    def write(slug, language, title, body):
        form = {"slug": slug, "language": language, "title": title, "body": body, "in_footer": "on"}
        return admin_client.post("/admin/ratings/ownpage/add/", form)

    fill_pool()
    command("publish")
    client.get("/")
    write("About", "en", "About <us>", "# Who\n<script>x</script> [a](javascript:x) [b](/vote/)")
    write("about", "fr", "À propos", "Nous")
    write("home", "en", "Our arena", "Our **words**")
    assert "already exists" in write("about", "fr", "Encore", "").text
    page, home = client.get("/pages/about/").text, client.get("/").text
    assert "<h2>Who</h2>" in page and "&lt;script&gt;" in page and 'href="javascript' not in page
    assert "About &lt;us&gt;" in home and "<strong>words</strong>" in home and "Which AI model" not in home
    assert "À propos" in client.get("/accounts/login/", headers={"Accept-Language": "fr"}).text
    assert client.get("/pages/home/").status_code == 404
