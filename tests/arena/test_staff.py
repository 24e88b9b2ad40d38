import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.test import Client

from tests.support.builders import Person, command

pytestmark = pytest.mark.django_db
KEY = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"


@pytest.fixture
def required(settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "arena.staff.second_factor_middleware"]


def add_second_factor(user):
    """Returns a recovery code."""
    TOTP.activate(user, KEY)
    return RecoveryCodes.activate(user).get_unused_codes()[0]


def sign_in(client, password="password", **headers):
    return client.post("/accounts/login/", {"login": "admin", "password": password}, headers=headers)


def test_staff_without_a_second_factor_are_sent_to_set_one_up(required, admin_client):
    for path in ("/admin/", "/admin/auth/user/", "/metrics"):
        assert admin_client.get(path).url == "/accounts/2fa/totp/activate/"
    assert Person().client.get("/vote/").status_code == 200


def test_staff_who_have_no_password_can_set_one_and_then_a_second_factor(required, client):
    client.force_login(User.objects.create_user("federated", is_staff=True))
    client.post("/accounts/password/set/", {"password1": "a long phrase", "password2": "a long phrase"})
    client.post("/accounts/reauthenticate/", {"password": "a long phrase"})
    assert "Scan this code" in client.get("/admin/", follow=True).text


def test_a_session_from_before_the_second_factor_must_give_a_code(required, admin_user, client):
    sign_in(client)
    code = add_second_factor(admin_user)
    for path in ("/admin/", "/accounts/2fa/totp/deactivate/", "/accounts/2fa/recovery-codes/"):
        assert client.get(path).url.startswith("/accounts/2fa/reauthenticate/")
    client.post("/accounts/2fa/reauthenticate/", {"code": code})
    assert client.get("/admin/").status_code == 200


def test_the_admins_own_form_signs_no_one_in(admin_user, client):
    curator = Client()
    curator.force_login(User.objects.create_user("curator", is_staff=True))
    for each in (client, curator):
        each.post("/admin/login/", {"username": "admin", "password": "password"})
        assert each.session.get("_auth_user_id") != str(admin_user.pk)


def test_guessing_a_password_is_stopped_whatever_address_it_claims(admin_user, client):
    for attempt in range(5):
        sign_in(client, "wrong", **{"X-Forwarded-For": f"203.0.113.{attempt}"})
    assert "Too many failed login attempts" in sign_in(client).text


def test_guessing_a_code_is_stopped(admin_user, client):
    code = add_second_factor(admin_user)
    sign_in(client)
    for _ in range(10):
        client.post("/accounts/2fa/authenticate/", {"code": "000"})
    assert "Too many" in client.post("/accounts/2fa/authenticate/", {"code": code}).text


def test_fewer_forwarded_addresses_than_proxies_are_no_error(admin_user, client, settings):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 2
    assert sign_in(client, **{"X-Forwarded-For": "203.0.113.1"}).status_code == 302


def test_a_lost_second_factor_can_be_removed_but_never_read(admin_user, admin_client, client):
    add_second_factor(admin_user)
    page = admin_client.get(f"/admin/mfa/authenticator/{Authenticator.objects.get(type='totp').pk}/change/")
    assert (page.status_code, KEY in page.text) == (200, False)
    command("remove_second_factor", "admin")
    assert sign_in(client).url == "/vote/"
    with pytest.raises(CommandError, match="No account named 'admin' has"):
        command("remove_second_factor", "admin")
