"""An S3-compatible store on loopback, which records its requests and can be made to refuse."""

import logging
import secrets
import threading
from typing import NamedTuple

import boto3
from django.test import override_settings
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from tests.support.seaweed import WEED, pass_to_seaweed

REFUSAL = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


class Asked(NamedTuple):
    method: str
    key: str
    range: str | None


class Bucket:
    """Give `**bucket.env` to a Site, or enter `bucket.in_this_process()`.

    `refuse_writes` and `refuse_reads` make it answer 403. `before_write(key)` is called, in the server's
    thread, ahead of each upload: the place to hold or kill the writer.
    """

    def __init__(self):
        self.name = f"arena-{secrets.token_hex(4)}"  # all of a process's servers share moto's memory
        self.refuse_writes = self.refuse_reads = False
        self.before_write = lambda key: None
        self.requests = []
        self._store = pass_to_seaweed if WEED else DomainDispatcherApplication(create_backend_app)

    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.port}"
        self.env = {
            "ARENA_S3_BUCKET": self.name,
            "ARENA_S3_ENDPOINT": self.url,
            "ARENA_S3_ACCESS_KEY": "dummy",
            "ARENA_S3_SECRET_KEY": "dummy",
        }
        session = boto3.Session("dummy", "dummy", region_name="us-east-1")
        self._bucket = session.resource("s3", endpoint_url=self.url).create_bucket(Bucket=self.name)
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def names(self):
        return sorted(stored.key for stored in self._bucket.objects.all())

    def in_this_process(self, prefix=""):
        from django.conf import settings

        options = {"bucket_name": self.name, "endpoint_url": self.url, "location": prefix}
        options |= {"access_key": "dummy", "secret_key": "dummy", "region_name": "us-east-1"}
        store = {"BACKEND": "infra.file_store.bucket.BucketStore", "OPTIONS": options}
        return override_settings(STORAGES=settings.STORAGES | {"default": store})

    def _answer(self, environ, start_response):
        request = Request(environ)
        key = request.path.removeprefix(f"/{self.name}").removeprefix("/")
        self.requests.append(Asked(request.method, key, request.headers.get("Range")))
        if self.refuse_reads if request.method in ("GET", "HEAD") else self.refuse_writes:
            request.get_data()
            return Response(REFUSAL, 403, content_type="application/xml")(environ, start_response)
        if request.method == "PUT" and key:
            self.before_write(key)
        return self._store(environ, start_response)
