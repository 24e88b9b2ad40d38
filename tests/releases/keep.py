"""Behind scripts/keep-release: installs a commit, and keeps what it offers and what it stores."""

import argparse
import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.support import samples  # noqa: E402
from tests.support.builders import write_history  # noqa: E402
from tests.support.media import picture, recording, write_files  # noqa: E402
from tests.support.rounds import write_round  # noqa: E402
from tests.support.services import Postgres  # noqa: E402
from tests.support.site import CHECKOUT, Site  # noqa: E402

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(prog="scripts/keep-release")
    parser.add_argument("commit")
    commit = git("rev-parse", "--short=7", f"{parser.parse_args().commit}^{{commit}}")
    if (HERE / commit).exists():
        parser.error(f"{commit} is kept already, and what a release stored must not change")
    with TemporaryDirectory() as scratch:
        release, work, kept = (Path(scratch, name) for name in ("release", "work", "kept"))
        install(commit, release)
        write_inputs(work)
        site = Site(work, programs=release / ".venv/bin")
        kept.mkdir()
        keep_interface(site, release, kept)
        keep_arena(site, kept)
        keep_postgresql(site, kept)
        shutil.copytree(kept, HERE / commit)
    print(f"Kept {commit} in {(HERE / commit).relative_to(CHECKOUT)}. Commit that folder.")


def git(*arguments, cwd=CHECKOUT):
    return (
        subprocess.run(["git", *arguments], cwd=cwd, check=True, stdout=subprocess.PIPE)
        .stdout.decode()
        .strip()
    )


def install(commit, folder):
    git("clone", "--quiet", "--no-checkout", CHECKOUT, folder)
    git("checkout", "--quiet", commit, cwd=folder)
    subprocess.run([folder / "scripts/install", "--no-dev", "--extra", "s3"], check=True)


def write_inputs(folder):
    samples.write_texts(folder / "texts")
    colours = {"0/Ochre": "orange", "0/Umber": "brown", "1/Ochre": "yellow", "1/Umber": "black"}
    files = {f"pictures/{name}.png": picture(colour) for name, colour in colours.items()}
    files["pictures/prompts.csv"] = b"id,prompt\n0,Autumn\n1,A bee\n"
    files["sounds/prompts.csv"] = b"id,prompt,image\n0,Hum this colour,red.png\n"
    files["sounds/red.png"] = picture("red")
    gold = [f"What is {n} and {n}?,It is {2 * n}.,It is {2 * n + 1}.,a\n" for n in range(6)]
    files["gold.csv"] = "".join(["prompt,output_a,output_b,answer\n", *gold]).encode()
    write_files(folder, files)
    for model, pitch in (("Reed", 220), ("Bell", 880)):
        recording(folder / f"sounds/0/{model}.wav", f"sine=d=0.3:f={pitch}")
    write_history(folder / "history", [("heron", "otter", "model_a"), ("otter", "heron", "tie")] * 6)
    (folder / "rounds").mkdir()
    common = {"models": samples.WRITERS[:3], "organisers": ["organiser"], "battles_per_model": 4}
    rounds = {
        "spring": {"dimensions": [("clarity", "texts"), ("accuracy", "texts")], "votes_per_battle": 3},
        "summer": {"dimensions": [("brevity", "texts")], "voters": "invited", "counting": "votes"},
        "autumn": {"dimensions": [], "overall_set": "texts", "private": True},
    }
    for name, fields in rounds.items():
        write_round(folder, name=name, **common, **fields).rename(folder / f"rounds/{name}.toml")


def run_inside(site, script, call):
    """The script is run by its path, as importing it from this checkout would bring the checkout's arena."""
    return site.python(
        f"import json, pathlib, runpy; globals().update(runpy.run_path({str(script)!r})); {call}"
    )


def keep_interface(site, release, kept):
    call = f"print(json.dumps(describe(pathlib.Path({str(release.resolve())!r}))))"
    described = json.loads(run_inside(site, HERE / "interface.py", call))
    lines = [f"{json.dumps(subject)}: {json.dumps(facts)}" for subject, facts in described.items()]
    (kept / "interface.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def keep_arena(site, kept):
    run_inside(site, HERE / "filling.py", "fill()")
    shutil.copy(site.folder / "notes.json", kept)
    shutil.copytree(site.folder / "rounds", kept / "rounds")
    with site.serving_pages():
        site.download_dump(kept / "dump")
    site.arena("backup", kept / "backup.zip")
    data = site.folder / "data"
    with ZipFile(kept / "data.zip", "w", ZIP_DEFLATED) as zipped:
        for path in sorted(data.rglob("*")):
            if path.is_file() and not path.is_relative_to(data / "run"):
                zipped.write(path, path.relative_to(data))


def keep_postgresql(site, kept):
    """The same arena, as the release stores it in PostgreSQL."""
    with Postgres() as postgres:
        (folder := site.folder / "postgresql").mkdir()
        Site(folder, programs=site.programs, DATABASE_URL=postgres.url).arena("restore", kept / "backup.zip")
        dump = [postgres.bin / "pg_dump", "--no-owner", "--compress=9", "--file", kept / "postgresql.sql.gz"]
        subprocess.run([*dump, postgres.url], check=True)


if __name__ == "__main__":
    main()
