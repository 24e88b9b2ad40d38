"""A real S3 server on loopback. With TEST_WEED naming SeaweedFS's `weed`, it stands behind every Bucket."""

import atexit
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from functools import cache
from http.client import HTTPConnection
from pathlib import Path

from werkzeug.wrappers import Request

from tests.support.services import free_port, is_listening, wait_for

WEED = os.environ.get("TEST_WEED")
IDENTITY = {
    "name": "arena",
    "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}],
    "actions": ["Admin", "Read", "Write", "List"],
}


def pass_to_seaweed(environ, start_response):
    """A WSGI application. It changes nothing of a request, as SeaweedFS checks the signature."""
    request = Request(environ)
    with closing(HTTPConnection("127.0.0.1", seaweed_port())) as server:
        server.request(request.method, environ["RAW_URI"], request.get_data(), dict(request.headers))
        reply = server.getresponse()
        headers = [(name, value) for name, value in reply.getheaders() if name != "Transfer-Encoding"]
        start_response(f"{reply.status} {reply.reason}", headers)
        return [reply.read()]


@cache
def seaweed_port():
    """One server for the whole process, as it takes seconds to start."""
    folder = Path(tempfile.mkdtemp(prefix="arena-seaweed-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "s3.json").write_text(json.dumps({"identities": [IDENTITY]}))
    ports = {
        f"{part}.{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("port", "port.grpc")
    }
    options = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "dir": folder,
        "volume.max": 1000,  # each bucket takes several
        "master.volumeSizeLimitMB": 64,
        "filer.localSocket": folder / "filer.sock",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.localSocket": folder / "s3.sock",
        "s3.port.iceberg": 0,
    }
    command = [WEED, f"-logdir={folder}", "server", *(f"-{name}={value}" for name, value in options.items())]
    server = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(server.wait)
    atexit.register(server.kill)
    wait_for(lambda: is_listening(ports["s3.port"]), "SeaweedFS")
    return ports["s3.port"]
