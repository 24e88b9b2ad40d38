"""An arena in processes of its own, driven as an operator would: by commands and over HTTP."""

import json
import os
import shutil
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from tests.support.services import free_port, wait_for
from tests.support.shell import Shell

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
        self._shell = None

    def run(self, program, *arguments, cwd=None, status=0):
        command = [self.programs / program, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, cwd=cwd or self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def arena(self, *arguments, **options):
        return self.run("arena", *arguments, **options)

    def python(self, code):
        """What the code prints in `arena shell`. One process serves every call, as a start takes a second."""
        if self._shell is None or self._shell.env != self.env:
            self._shell = Shell(self.programs / "arena", self.env, self.folder)
        return self._shell.run(code).strip()

    def command(self, *arguments):
        """As `arena`, in that process: for a step that only prepares or inspects."""
        words = [str(argument) for argument in arguments]
        return self.python(f"from django.core.management import call_command; call_command(*{words})")

    def migrated(self):
        """Start from a copy of a migrated, empty SQLite database."""
        data = Path(self.env["ARENA_DATA_DIR"])
        data.mkdir(parents=True, exist_ok=True)
        shutil.copy(migrated_database(), data / "arena.sqlite3")
        return self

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
            yield self._once_up(process, seconds)

    @contextmanager
    def serving_pages(self, workers=1):
        """The web server alone, which starts in a fifth of the time. Nothing migrates, and no job runs."""
        options = f"--preload --threads 4 --workers {workers} --bind 127.0.0.1:{self.port}"
        with self.background(self.programs / "gunicorn", "arena.wsgi", *options.split()) as process:
            yield self._once_up(process, seconds=60)

    def _once_up(self, process, seconds):
        wait_for(lambda: process.poll() is not None or self.get("/healthz"), "the server", seconds)
        assert process.poll() is None, self.log.read_text()
        return process

    def download_dump(self, folder):
        """Every file of the latest."""
        folder.mkdir()
        for name in [*json.loads(self.get("/downloads/latest/manifest.json"))["files"], "manifest.json"]:
            (folder / name).write_bytes(self.get(f"/downloads/latest/{name}"))
        return folder

    def get(self, path):
        """The body, or None when the request fails."""
        with (
            suppress(urllib.error.URLError, ConnectionError),
            urllib.request.urlopen(urllib.request.Request(self.url + path, headers=self.headers)) as reply,
        ):
            return reply.read()
        return None


def migrated_database():
    """Made once in a run, by whichever of its workers asks first."""
    folder = Path(os.environ["TEST_RUN_DIR"], "migrated")
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            folder.mkdir()
            Site(folder).arena("migrate")
    return folder / "data/arena.sqlite3"
