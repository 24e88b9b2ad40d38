"""The real settings, on a scratch data folder. TEST_DATABASE=postgresql starts a server for the suite."""

import atexit
import os
import shutil
import tempfile

from tests.support.services import free_port

for name in [
    name for name in os.environ if name.startswith("ARENA_") or name in ("DATABASE_URL", "REDIS_URL")
]:
    del os.environ[name]
os.environ["ARENA_DATA_DIR"] = tempfile.mkdtemp(prefix="arena-tests-")
atexit.register(shutil.rmtree, os.environ["ARENA_DATA_DIR"], ignore_errors=True)
os.environ.setdefault("TEST_RUN_DIR", os.environ["ARENA_DATA_DIR"])  # the workers inherit the first process's
if os.environ.get("TEST_DATABASE") == "postgresql":
    os.environ["DATABASE_URL"] = f"postgres://postgres@127.0.0.1:{free_port()}/postgres"

from arena.settings import *  # noqa: E402, F403
from arena.settings import ARENA_DATA_DIR, DATABASES  # noqa: E402

if "DATABASE_URL" not in os.environ:
    # A file, as in real use: an in-memory database locks differently.
    DATABASES["default"]["TEST"] = {"NAME": str(ARENA_DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would first list all the static files
