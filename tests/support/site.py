"""An arena in processes of its own, driven as an operator would: by commands and over HTTP."""

import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.services import free_port, wait_for

CHECKOUT = Path(__file__).resolve().parents[2]
SECRET_KEY = "the key that all the servers of one test share, long enough to pass"


class Site:
    def __init__(self, folder, programs=None, **settings):
        self.folder = folder
        self.programs = programs or Path(sys.executable).parent
        inherited = ("ARENA_", "DATABASE_URL", "DJANGO_", "PYTHONPATH", "VIRTUAL_ENV")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(inherited)}
        self.env |= {"ARENA_DATA_DIR": str(folder / "data"), **settings}
        if "DATABASE_URL" in settings:
            self.env.setdefault("ARENA_SECRET_KEY", SECRET_KEY)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # each command would compile Django afresh
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.headers = {}
        self.log = folder / "server.log"

    def run(self, program, *arguments, cwd=None, status=0):
        command = [self.programs / program, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, cwd=cwd or self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def arena(self, *arguments, **options):
        return self.run("arena", *arguments, **options)

    def python(self, code):
        return self.arena("shell", "--verbosity", "0", "--command", code).strip()

    @contextmanager
    def background(self, *command):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    @contextmanager
    def serving(self, *command, seconds=60):
        command = command or (self.programs / "arena", "serve")
        with self.background(*command, "--port", str(self.port)) as process:
            wait_for(lambda: process.poll() is not None or self.get("/healthz"), "the server", seconds)
            assert process.poll() is None, self.log.read_text()
            yield process

    def get(self, path):
        """The body, or None when the request fails."""
        with (
            suppress(urllib.error.URLError, ConnectionError),
            urllib.request.urlopen(urllib.request.Request(self.url + path, headers=self.headers)) as reply,
        ):
            return reply.read()
        return None
