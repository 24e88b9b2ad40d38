"""The script of docs/scripting.md, run with only the client, over a link that keeps breaking."""

import re
import subprocess

from tests.support.builders import write_jsonl
from tests.support.flaky_link import FlakyLink
from tests.support.http_voter import HttpVoter
from tests.support.media import picture
from tests.support.site import CHECKOUT

PROMPTS = 4
FIRST_WEEK = f"""
from humaneval_client import Arena

arena = Arena()
arena.upload_prompts("questions.jsonl", set="weekly", category="weekly", approve=True)
arena.upload_outputs("earlier.jsonl", set="weekly")
keys = dict(overall_set="weekly", battles_per_model={PROMPTS}, votes_per_battle=1, private=True)
arena.create_round(dict(name="Weekly", models=["first", "second"], close="when_done", **keys)).open().close()
"""


def run_the_documented_script(site, python, folder, *, pictures):
    script = re.search(r"```python\n(.*?)```", (CHECKOUT / "docs/scripting.md").read_text(), re.DOTALL)[1]
    first_week = FIRST_WEEK
    write_jsonl(
        folder / "questions.jsonl", [{"id": n, "prompt": f"{folder.name} {n}"} for n in range(PROMPTS)]
    )
    models = {"earlier": ["first", "second"], "checkpoint-12": ["checkpoint-12"]}
    if pictures:  # the same arena has had the texts
        script, first_week = (_for_pictures(each) for each in (script, first_week))
        _draw(
            folder, {_for_pictures(name): list(map(_for_pictures, names)) for name, names in models.items()}
        )
    else:
        for name, names in models.items():
            rows = [
                {"id": n, "model": each, "text": f"{len(each)} {n}"} for n in range(PROMPTS) for each in names
            ]
            write_jsonl(folder / f"{name}.jsonl", rows)
    token = site.command("token", "lab")
    with FlakyLink(site.port, rate=0.1) as link:
        run = {"cwd": folder, "env": {"ARENA_URL": link.url, "ARENA_TOKEN": token}, "text": True}
        subprocess.run([python, "-c", first_week], check=True, timeout=120, **run)
        with subprocess.Popen([python, "-uc", script], stdout=subprocess.PIPE, **run) as running:
            try:
                voter = HttpVoter(running.stdout.readline().strip().replace(link.url, site.url))
                while voter.vote():
                    pass
                assert running.wait(timeout=120) == 0
            finally:
                running.kill()
    assert min(link.cuts.values()) > 0
    assert "byte for byte" in site.run("humaneval-ratings", "verify", folder / "results")
    assert len((folder / "results/votes.jsonl").read_text().splitlines()) == PROMPTS
    assert len(list(folder.glob("results/media/*"))) == 2 * PROMPTS * pictures
    assert token.partition(".")[2] not in site.log.read_text()


def _for_pictures(text):
    return re.sub(r"([Ww]eek|first|second|checkpoint)", r"\1x", re.sub(r"(earlier|12)\.jsonl", r"\1", text))


def _draw(folder, models):
    for name, names in models.items():
        for number in range(PROMPTS):
            (folder / name / str(number)).mkdir(parents=True)
            for each in names:
                (folder / name / str(number) / f"{each}.png").write_bytes(
                    picture((9 * len(each), 50 * number, 0))
                )
