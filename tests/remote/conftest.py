"""The client, joined straight to Django's test client. Jobs run when their state is asked for."""

import httpx
import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from humaneval_client import Arena
from ratings.tasks import publish_nightly
from remote.tasks import run_errands
from tests.support.builders import command


class Wire(httpx.BaseTransport):
    """With `loses_replies`, every request is carried out twice, as its first reply is lost."""

    def __init__(self):
        self.client = Client()
        self.loses_replies = False
        self.before = lambda request: None

    def handle_request(self, request):
        self.before(request)
        if "/jobs/" in request.url.path:
            run_errands()
        if request.url.path.endswith("/progress/"):
            publish_nightly()
        headers = {name: value for name, value in request.headers.items() if not name.startswith("content-")}
        for _ in range(1 + self.loses_replies):
            reply = self.client.generic(
                request.method, request.url.raw_path.decode(), request.read(), headers=headers
            )
        return httpx.Response(reply.status_code, headers=dict(reply.headers), content=reply.getvalue())


@pytest.fixture
def wire():
    return Wire()


@pytest.fixture
def connect(db, wire):
    def connect(username="lab", *flags, groups=("Curators", "Organisers"), **fields):
        user, _ = User.objects.get_or_create(username=username, is_staff=True, **fields)
        user.groups.set(Group.objects.filter(name__in=groups))
        arena = Arena("http://testserver", command("token", username, *flags), patience=0)
        old = arena._connection.http
        arena._connection.http = httpx.Client(base_url=old.base_url, headers=old.headers, transport=wire)
        return arena

    return connect


@pytest.fixture
def lab(connect):
    return connect()
