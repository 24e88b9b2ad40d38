import pytest
from django.core.exceptions import ImproperlyConfigured

from arena.environment import contact_link, file

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]


def test_the_name_logo_contact_and_licence_reach_the_pages(client, settings, tmp_path):
    assert client.get("/logo").status_code == 404 and "Contact" not in client.get("/").text
    settings.ARENA_LOGO = tmp_path / "ours.SVG"
    settings.ARENA_LOGO.write_text("<svg/>")
    settings.ARENA_NAME, settings.ARENA_DATA_LICENCE = "Our <arena>", "CC0"
    settings.ARENA_CONTACT = "mailto:team@example.org"
    page = client.get("/").text
    for part in ('<img src="/logo"', "Our &lt;arena&gt;", "under CC0", 'href="mailto:team@example.org"'):
        assert part in page
    logo = client.get("/logo")
    assert (logo.content, logo["Content-Type"]) == (b"<svg/>", "image/svg+xml")
    assert "sandbox" in logo["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("given", "link"),
    [("team@example.org", "mailto:team@example.org"), ("https://example.org/a", "https://example.org/a")],
)
def test_a_contact_is_an_email_or_a_web_address(monkeypatch, given, link):
    monkeypatch.setenv("ARENA_CONTACT", given)
    assert contact_link("ARENA_CONTACT") == link


@pytest.mark.parametrize("given", ["javascript:alert(1)//@a", "example.org", "missing.svg", __file__])
def test_a_bad_contact_or_logo_stops_the_start(monkeypatch, given):
    monkeypatch.setenv("GIVEN", given)
    with pytest.raises(ImproperlyConfigured, match="an email address"):
        contact_link("GIVEN")
    with pytest.raises(ImproperlyConfigured, match="path of a file"):
        file("GIVEN", [".svg"])
