"""Mail and OpenID Connect, each against a small server of the test's own."""

import json
import re
import threading
import time
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

import jwt
import pytest
import requests
from aiosmtpd.controller import Controller
from cryptography.hazmat.primitives.asymmetric import rsa
from playwright.sync_api import expect

from tests.journeys.loop import PASSWORD
from tests.support.services import free_port
from tests.support.site import Site


class Inbox(list):
    down = False

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return "451 Not now" if self.down else "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return "550 No such domain" if address.endswith(".invalid") else "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content).get_payload(decode=True).decode())
        return "250 OK"

    def last_link(self):
        return re.search(r"http://\S+", self[-1])[0]


class Issuer(BaseHTTPRequestHandler):
    key = rsa.generate_private_key(65537, 2048)
    claims = {
        "sub": "42",
        "preferred_username": "federated",
        "email": "sso@example.org",
        "email_verified": True,
    }

    def do_GET(self):
        base, address = f"http://localhost:{self.server.server_port}", urlsplit(self.path)
        if address.path in ("/authorization_endpoint", "/login/oauth/authorize"):
            asked = parse_qs(address.query)
            self.send_response(302)
            self.send_header(
                "Location",
                f"{asked['redirect_uri'][0]}?{urlencode({'code': 'c', 'state': asked['state'][0]})}",
            )
            return self.end_headers()
        identity = self.claims | {"iss": base, "aud": "arena", "exp": time.time() + 60}
        places = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
        public_key = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        replies = {
            "/.well-known/openid-configuration": {
                "issuer": base,
                **{each: f"{base}/{each}" for each in places},
            },
            "/token_endpoint": {
                "access_token": "t",
                "id_token": jwt.encode(identity, self.key, "RS256", {"kid": "1"}),
            },
            "/userinfo_endpoint": self.claims,
            "/login/oauth/access_token": {"access_token": "t"},  # as GitHub Enterprise
            "/api/v3/user": {"id": 7, "login": "octo"},
            "/jwks_uri": {"keys": [public_key | {"kid": "1"}]},
        }
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        return self.wfile.write(json.dumps(replies[address.path]).encode())

    do_POST = do_GET


@pytest.fixture(scope="module")
def sign_on():
    """The settings for a provider that is running."""
    issuer = ThreadingHTTPServer(("127.0.0.1", 0), Issuer)
    threading.Thread(target=issuer.serve_forever).start()
    yield {"ARENA_OIDC_ISSUER": f"http://localhost:{issuer.server_port}", "ARENA_OIDC_CLIENT_ID": "arena"}
    issuer.shutdown()


@pytest.fixture(scope="module")
def arena(tmp_path_factory, sign_on):
    inbox = Inbox()
    mail = Controller(inbox, hostname="127.0.0.1", port=free_port())
    site = Site(
        tmp_path_factory.mktemp("arena"),
        EMAIL_URL=f"smtp://127.0.0.1:{mail.port}",
        ARENA_NAME="Tom's Arena",
        **sign_on,
    )
    site.inbox = inbox
    mail.start()
    try:
        with site.migrated().serving_pages():
            yield site
    finally:
        mail.stop()


def submit(page, **fields):
    for name, value in fields.items():
        page.set_checked(f"[name={name}]", True) if value is True else page.fill(f"[name={name}]", value)
    with page.expect_navigation():
        page.locator("main [type=submit]").first.click()


def sign_up(page, site, username, email):
    page.goto(f"{site.url}/accounts/signup/")
    submit(page, username=username, email=email, password1=PASSWORD, password2=PASSWORD, consent=True)


def sign_in(page, site, username):
    page.goto(f"{site.url}/accounts/login/")
    submit(page, login=username, password=PASSWORD)


def test_an_address_is_verified_and_a_password_reset_by_mail(arena, page):
    sign_up(page, arena, "reader", "reader@example.org")
    assert arena.inbox[-1].startswith("Hello from Tom's Arena!")
    page.goto(f"{arena.url}/vote/")
    assert "/accounts/login/" in page.url
    page.goto(arena.inbox.last_link())
    submit(page)
    page.goto(f"{arena.url}/accounts/password/reset/")
    submit(page, email="reader@example.org")
    page.goto(arena.inbox.last_link())
    submit(page, password1="another long phrase", password2="another long phrase")
    page.goto(f"{arena.url}/vote/")
    submit(page, login="reader@example.org", password="another long phrase")
    expect(page.locator("h1")).to_contain_text("nothing to judge")


def test_an_account_from_before_mail_was_configured_still_signs_in(arena, page):
    arena.python(f"User.objects.create_superuser('first', password='{PASSWORD}')")
    page.goto(f"{arena.url}/admin/")
    submit(page, login="first", password=PASSWORD)
    expect(page.locator("#votes-allowed")).to_be_visible()


def test_openid_connect_signs_a_voter_up_with_consent(arena, page):
    page.goto(f"{arena.url}/accounts/login/")
    page.get_by_text("Single sign-on").click()
    submit(page)
    submit(page, consent=True)
    expect(page.locator("h1")).to_contain_text("nothing to judge")
    assert arena.python("print(Voter.objects.get(user__email='sso@example.org'))") == "federated"


def test_a_mail_server_or_a_provider_that_is_down_is_named(tmp_path, page):
    nobody = f"127.0.0.1:{free_port()}"
    site = Site(
        tmp_path, EMAIL_URL=f"smtp://{nobody}", ARENA_OIDC_ISSUER=f"http://{nobody}", ARENA_OIDC_CLIENT_ID="a"
    )
    with site.migrated().serving_pages():
        sign_up(page, site, "new", "new@example.org")
        expect(page.locator("main")).to_contain_text("your account exists: sign in later")
        page.goto(f"{site.url}/accounts/oidc/sso/login/")
        submit(page)
        expect(page.locator("main")).to_contain_text("provider cannot be reached")


def test_openid_connect_needs_no_mail(tmp_path, sign_on, page):
    site = Site(tmp_path, **sign_on)
    with site.migrated().serving_pages():
        for first_time in (True, False):
            page.context.clear_cookies()
            page.goto(f"{site.url}/accounts/oidc/sso/login/")
            submit(page)
            if first_time:
                submit(page, consent=True)
            expect(page.locator("h1")).to_contain_text("nothing to judge")
        assert site.python("print(Voter.objects.get())") == "federated"


def test_members_come_by_their_own_providers_and_a_crawl_gets_only_the_way_in(tmp_path, sign_on, page):
    issuer = sign_on["ARENA_OIDC_ISSUER"]
    clients = {
        f"ARENA_{provider}_{part}": provider
        for provider in ("GITHUB", "GOOGLE", "HUGGINGFACE", "OIDC_OUR_LAB")
        for part in ("CLIENT_ID", "SECRET")
    }
    clients |= {"ARENA_OIDC_OUR_LAB_CLIENT_ID": "arena", "ARENA_OIDC_CLIENT_ID": "another"}
    addresses = {"ARENA_GITHUB_URL": issuer, "ARENA_OIDC_OUR_LAB_ISSUER": issuer}
    site = Site(tmp_path, ARENA_ACCESS="members", ARENA_ACCENT="000091", **sign_on | clients | addresses)

    def sign_on_with(name, path="/leaderboard/"):
        page.goto(site.url + path)
        page.get_by_role("link", name=name).click()
        submit(page)

    with site.migrated().serving_pages():
        site.python("OwnPage.objects.create(slug='privacy', language='en', title='Privacy')")
        reached, waiting, tried = set(), {f"{site.url}/"}, set()
        while waiting:
            tried.add(address := waiting.pop())
            page.goto(address)
            reached.add(urlsplit(page.url).path)
            links = page.eval_on_selector_all("a[href]", "links => links.map(a => a.origin + a.pathname)")
            waiting |= set(links) - tried
        assert {path for path in reached if not path.startswith("/accounts/")} == {"/pages/privacy/"}
        assert {f"/accounts/oidc/{each}/login/" for each in ("google", "huggingface", "sso")} < reached
        sign_on_with("GitHub")
        expect(page.locator("h1")).to_contain_text("You have no account here")
        sign_on_with("Our Lab")
        submit(page, consent=True)
        assert urlsplit(page.url).path == "/leaderboard/"
        expect(page.locator("main a").first).to_have_css("background-color", "rgb(0, 0, 145)")
        sign_on_with("GitHub", "/accounts/3rdparty/")
        page.context.clear_cookies()
        sign_on_with("GitHub")
        assert urlsplit(page.url).path == "/leaderboard/"


def test_after_an_outage_signing_in_sends_the_mail_at_once(arena, page, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(arena.inbox, "down", True)
        sign_up(page, arena, "unlucky", "unlucky@example.org")
        sign_in(page, arena, "unlucky")
        expect(page.locator("main")).to_contain_text("could not be sent")
    sign_in(page, arena, "unlucky")
    assert "user unlucky has given" in arena.inbox[-1]


def test_a_mistyped_address_is_corrected_and_its_link_confirms_nothing(arena, page):
    sign_up(page, arena, "typo", "typo@example.invalid")
    expect(page.locator("main")).to_contain_text("refused that address")
    submit(page, email="tpyo@example.org")
    wrong_link = arena.inbox.last_link()
    page.context.clear_cookies()
    page.goto(f"{arena.url}/accounts/correct-email/")
    assert "/accounts/login/" in page.url
    sign_in(page, arena, "typo")
    page.get_by_role("link", name="Correct your email address").click()
    submit(page, email="typo@example.org")
    page.goto(wrong_link)
    expect(page.locator("main")).to_contain_text("expired or is invalid")
    page.goto(arena.inbox.last_link())
    submit(page)
    page.goto(f"{arena.url}/accounts/correct-email/")
    assert "/accounts/login/" in page.url
    sign_in(page, arena, "typo@example.org")
    expect(page.locator("h1")).to_contain_text("nothing to judge")


def test_signing_up_with_a_known_address_tells_only_its_owner(arena, page):
    arena.python("User.objects.create_user('owner', 'owner@example.org')")
    sign_up(page, arena, "stranger", "owner@example.org")
    expect(page.locator("h1")).to_contain_text("Verify Your Email")
    assert "already exists" in arena.inbox[-1]


def test_a_form_whose_reply_was_lost_says_what_stands_when_it_is_sent_again(arena, monkeypatch):
    def send_twice(address, **form):
        form["csrfmiddlewaretoken"] = re.search(
            r'csrfmiddlewaretoken" value="(\w+)', browser.get(address).text
        )[1]
        requests.post(address, form, cookies=browser.cookies.copy(), allow_redirects=False)
        return browser.post(address, form).text

    with requests.Session() as browser:
        with monkeypatch.context() as outage:
            outage.setattr(arena.inbox, "down", True)
            fields = {"email": "twice@example.org", "password1": PASSWORD, "password2": PASSWORD}
            said = send_twice(f"{arena.url}/accounts/signup/", username="twice", consent="on", **fields)
        assert "Your account exists" in said
        send_twice(f"{arena.url}/accounts/login/", login="twice", password=PASSWORD)
        assert "Your email address is confirmed" in send_twice(arena.inbox.last_link())
