import logging
import os
import socket
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connections

from arena.checks import conflict_with_stored_data, reasons_not_to_start
from arena.first_admin import setup_path
from arena.processes import supervise
from infra.locks import job_lock
from infra.site_address import remember_address

logger = logging.getLogger(__name__)

TETHERED = [sys.executable, "-m", "arena.processes"]
# Threads and not child processes: they end with the worker, and the engine releases the GIL.
WORKER = "celery -A arena --quiet worker --pool threads"
BEAT = "celery -A arena --quiet beat"
WEB_SERVER = "gunicorn arena.wsgi --preload --threads 4 --graceful-timeout 5 --log-level warning"
# A process then takes a request only when it has a free thread, so all wait in one queue. Without a proxy,
# browsers' idle connections would use up the places.
BEHIND_A_PROXY = "--worker-connections 4 --keep-alive 0"


class Command(BaseCommand):
    help = "Apply migrations and serve the site. Without REDIS_URL, also run the jobs and their schedule."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: 127.0.0.1)")
        parser.add_argument("--workers", type=int, default=min(os.cpu_count() or 1, 4), help="web processes")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        self._listen(host, port).close()  # a port that is taken is reported before the slow steps
        if reasons := reasons_not_to_start(migrated=False):
            raise CommandError(reasons)
        with job_lock("migrate", wait=True):  # several servers may start at once
            call_command("migrate", verbosity=0)
        if conflict := conflict_with_stored_data():
            raise CommandError(conflict)
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        url = settings.ARENA_URL or f"http://{address.replace('0.0.0.0', '127.0.0.1')}"
        web = [*TETHERED, *WEB_SERVER.split(), "--workers", str(workers)]
        web += BEHIND_A_PROXY.split() if settings.ALLAUTH_TRUSTED_PROXY_COUNT else []
        worker = f"{WORKER} --concurrency {settings.ARENA_JOB_THREADS}"
        jobs = [] if settings.REDIS_URL else [[*TETHERED, *job.split()] for job in (worker, BEAT)]
        # Listening first, so that whoever follows the address at once waits and is not refused.
        with self._listen(host, port) as listener:
            remember_address(url)
            self._announce(url)
            connections.close_all()
            web += ["--bind", f"fd://{listener.fileno()}"]
            status = supervise(web, jobs, listener.fileno(), settings.ARENA_DATA_DIR / "run" / "jobs.lock")
        if status:
            raise CommandError(f"The web server ended with status {status}.")

    def _announce(self, url: str) -> None:
        where, path = f"{settings.ARENA_NAME} is at {url}/ (data in {settings.ARENA_DATA_DIR})", setup_path()
        if settings.ARENA_LOG_FORMAT == "json":  # such logs are collected, so the link stays out of them
            logger.info(where)
            if path:
                logger.warning("There is no admin yet. Create one with `arena createsuperuser`.")
            return
        self.stdout.write(where)
        if path:
            self.stdout.write(f"Create the first admin at {url}{path}")
        self.stdout.flush()

    def _listen(self, host: str, port: int) -> socket.socket:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            return socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on port {port}: {error}. Choose another with --port, "
                "unless it is this arena that is running there already."
            ) from error
