"""Real servers on loopback, started and stopped by the tests."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

# Autovacuum sees a test's uncommitted tables as empty, and plans that believe it can take many minutes.
NOT_DURABLE = "-c fsync=off -c full_page_writes=off -c autovacuum=off -c jit=off"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(*names, also_in=()):
    folders = os.pathsep.join([*map(str, also_in), os.environ["PATH"]])
    found = next(filter(None, (shutil.which(name, path=folders) for name in names)), None)
    return found or pytest.skip(f"{names[0]} is not installed")


class Postgres:
    def __init__(self, port=None, options=""):
        self.options = options
        self.bin = Path(program("initdb", also_in=sorted(Path("/usr/lib/postgresql").glob("*/bin")))).parent
        self.port = port or free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        self.folder = tempfile.mkdtemp(prefix="arena-postgres-")
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
        self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop", "--mode=immediate")
        shutil.rmtree(self.folder)

    def control(self, *action):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 {self.options}"
        self._run("pg_ctl", "--wait", f"--log={self.folder}/log", "-o", options, *action)

    def _run(self, name, *arguments):
        user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        command = [self.bin / name, "-D", self.folder, *arguments]
        subprocess.run(command, user=user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self):
        self.program = program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port), "Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()
