"""docker-compose.yml, with its services as plain processes on loopback."""

import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from graphlib import TopologicalSorter

import yaml

from tests.support.services import Postgres, free_port, program, wait_for
from tests.support.site import CHECKOUT, Site


def read_env_example():
    lines = (CHECKOUT / ".env.example").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


def read_services(env):
    def substitute(match):
        name, kind, default = match.groups()
        assert env.get(name) or kind == "-", f"{name} is required"
        return env.get(name) or default

    text = re.sub(r"\$\{(\w+):([-?])([^}]*)\}", substitute, (CHECKOUT / "docker-compose.yml").read_text())
    return yaml.safe_load(text)["services"]


class Stack:
    """Only addresses change: hosts become 127.0.0.1, and ports become free ones."""

    def __init__(self, folder, **settings):
        self.env_file = read_env_example() | settings
        self.services = read_services(self.env_file)
        self.ports = {"5432": free_port(), "6379": free_port()}
        self.site = Site(folder)
        self.ports["8000"] = self.site.port
        self.processes = {}
        program("redis-server")

    def local(self, text):
        text = re.sub(r"(?<=[/@])(postgres|redis)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        return re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: str(self.ports[port[0]]), text)

    def command(self, words):
        name, *arguments = map(self.local, words)
        return [program(name, also_in=[self.site.programs, self.postgres.bin]), *arguments]

    def is_healthy(self, name):
        kind, *words = self.services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        return subprocess.run(self.command(words), env=self.site.env, capture_output=True).returncode == 0

    @contextmanager
    def up(self):
        waits = {name: service.get("depends_on", {}) for name, service in self.services.items()}
        with ExitStack() as self.running:
            self._start_postgres()
            for name in TopologicalSorter(waits).static_order():
                for earlier, wanted in waits[name].items():
                    self._wait(earlier, wanted["condition"])
                if name != "postgres":
                    self._start(name)
            yield self

    @contextmanager
    def without(self, name, ending=signal.SIGKILL):
        """The service is down for the block, which gets its exit status."""
        if name == "postgres":
            self.postgres.control("stop", "--mode=fast")
            status = 0
        else:
            self.processes[name].send_signal(ending)
            status = self.processes[name].wait(30)
        try:
            yield status
        finally:
            if name == "postgres":
                self.postgres.control("start")
            else:
                self._start(name)
            self._wait(name, "service_healthy")

    def _start_postgres(self):
        """What its image does with the POSTGRES_ variables."""
        options = " ".join(self.services["postgres"]["command"][1:])
        self.postgres = self.running.enter_context(Postgres(self.ports["5432"], options))
        given = self.services["postgres"]["environment"]
        for statement in (
            f"CREATE USER {given['POSTGRES_USER']} PASSWORD '{given['POSTGRES_PASSWORD']}'",
            f"CREATE DATABASE {given['POSTGRES_DB']} OWNER {given['POSTGRES_USER']}",
        ):
            subprocess.run([self.postgres.bin / "psql", "-qc", statement, self.postgres.url], check=True)

    def _start(self, name):
        service = self.services[name]
        if "build" in service:
            given = self.env_file | service["environment"]
            self.site.env |= {variable: self.local(value) for variable, value in given.items()}
            command = self.command(service["command"])
        else:  # Redis would listen on every address, and writes lines of its own
            command = [*self.command(service["command"]), "--bind", "127.0.0.1", "--logfile", "redis.log"]
        self.processes[name] = self.running.enter_context(self.site.background(*command))

    def _wait(self, name, condition):
        if condition == "service_healthy":
            wait_for(lambda: self.is_healthy(name), name)
        elif condition == "service_completed_successfully":
            assert self.processes[name].wait(120) == 0, self.site.log.read_text()
