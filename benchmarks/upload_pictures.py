"""1,500 simulated pictures through a proxy that cuts connections, while someone votes.

python -m benchmarks.upload_pictures [--pictures N]

The baseline for the votes' waits and for the web processes' memory is the same server just before the upload.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from humaneval_client import Arena
from tests.support.flaky_link import FlakyLink
from tests.support.http_voter import HttpVoter
from tests.support.site import Site

MODELS, SIDE = 3, 512
CUT_RATE = 0.02  # of the blocks that the proxy carries
TEXT_PROMPTS, SECONDS_TO_VOTE, QUIET_VOTES = 2000, 0.5, 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pictures", type=int, default=1500)
    prompts = parser.parse_args().pictures // MODELS
    with TemporaryDirectory() as scratch:
        site, folder = Site(Path(scratch), ARENA_VOTES_PER_HOUR="100000"), Path(scratch, "pictures")
        megabytes = _draw(folder, prompts)
        site.arena("migrate")
        site.python("from django.contrib.auth.models import User; User.objects.create_superuser('lab')")
        token = site.command("token", "lab")
        with (
            site.serving() as server,
            FlakyLink(site.port, CUT_RATE) as link,
            ThreadPoolExecutor() as threads,
        ):
            arena = Arena(site.url, token)
            arena.upload_prompts([{"id": n, "prompt": f"Draw {n}"} for n in range(prompts)], "pictures")
            voter = _voter(arena)
            quiet = iter(range(QUIET_VOTES))
            _report("Before", _waits(voter, lambda: next(quiet, None) is None), server.pid)
            began = time.monotonic()
            upload = threads.submit(Arena(link.url, token).upload_outputs, folder, "pictures")
            _report("During", _waits(voter, upload.done), server.pid)
            print(
                f"{megabytes:,.0f} MB in {time.monotonic() - began:.0f} s, cut {link.cuts}", upload.result()
            )
            stored = [(each.prompt_id, each.model) for each in arena.outputs(set="pictures")]
            files = len(list(Path(scratch, "data").rglob("*.jpg")))
            print(f"{len(stored):,} outputs, {len(set(stored)):,} different, and {files:,} files")


def _draw(folder: Path, prompts: int) -> float:
    generator = np.random.default_rng(1)
    for prompt in range(prompts):
        (folder / str(prompt)).mkdir(parents=True)
        for model in range(MODELS):
            coarse = Image.fromarray(generator.integers(0, 256, (32, 32, 3), np.uint8))
            coarse.resize((SIDE, SIDE)).save(folder / str(prompt) / f"painter-{model}.png", compress_level=1)
    return sum(path.stat().st_size for path in folder.rglob("*.png")) / 1e6


def _voter(arena: Arena) -> HttpVoter:
    rows = [{"prompt": f"Say {n}", "one": f"Yes {n}", "two": f"No {n}"} for n in range(TEXT_PROMPTS)]
    arena.upload_outputs(rows, "texts", wide=True, approve=True)
    keys = {
        "name": "Texts",
        "models": ["one", "two"],
        "overall_set": "texts",
        "battles_per_model": TEXT_PROMPTS,
    }
    return HttpVoter(arena.create_round(keys).open().invite(quota=TEXT_PROMPTS).url)


def _waits(voter: HttpVoter, is_over: Callable[[], bool]) -> list[float]:
    """Each is a vote and the next page."""
    waits = []
    while not is_over():
        began = time.monotonic()
        assert voter.vote()
        waits.append(1000 * (time.monotonic() - began))
        time.sleep(SECONDS_TO_VOTE)
    return waits


def _report(when: str, waits: list[float], session: int) -> None:
    votes = f"{len(waits):,} votes, median {statistics.median(waits):.0f} ms, slowest {max(waits):.0f} ms"
    print(f"{when}: {votes}; the largest web process has peaked at {_web_peak(session):.0f} MB")


def _web_peak(session: int) -> float:
    peaks = []
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
            if (
                int(fields["NSsid"].split()[-1]) == session
                and b"gunicorn" in status.with_name("cmdline").read_bytes()
            ):
                peaks.append(int(fields["VmHWM"].split()[0]) / 1000)
        except OSError:
            continue  # it has ended
    return max(peaks)


if __name__ == "__main__":
    main()
