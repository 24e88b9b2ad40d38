"""An `arena shell` that stays, and runs one piece of code after another."""

import json
import subprocess
import weakref

SERVE = """
import contextlib, io, json, sys, traceback
from django.db import connections

for line in sys.stdin:
    printed, failure = io.StringIO(), ""
    try:
        with contextlib.redirect_stdout(printed):
            exec(json.loads(line), dict(globals()))
    except BaseException:
        failure = traceback.format_exc()
    connections.close_all()
    print(json.dumps([printed.getvalue(), failure]), flush=True)
"""


class Shell:
    def __init__(self, program, env, folder):
        self.env = dict(env)
        self._process = subprocess.Popen(
            [program, "shell", "--verbosity", "0", "--command", SERVE],
            env=env,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        weakref.finalize(self, _end, self._process)

    def run(self, code):
        print(json.dumps(code), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        assert reply, "The shell has ended"
        printed, failure = json.loads(reply)
        assert not failure, printed + failure
        return printed


def _end(process):
    process.kill()
    process.communicate()
