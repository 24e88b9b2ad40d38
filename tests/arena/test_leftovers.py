"""What a killed job leaves behind is removed, and nothing else."""

import signal
import subprocess

import pytest

from tests.support.media import picture, write_files

# The process dies at the step named, with no chance to clear up.
KILLED = """
import os, signal, {module} as module
from django.core.management import call_command
module.{step} = lambda *args, **kwargs: os.kill(os.getpid(), signal.SIGKILL)
call_command(*{words})
"""
CLEAR_UP = "from arena.tasks import clear_up; clear_up()"


def kill_at(site, module, step, *words):
    code = KILLED.format(module=module, step=step, words=[str(word) for word in words])
    ended = subprocess.run([site.programs / "arena", "shell", "-v0", "-c", code], env=site.env)
    assert ended.returncode == -signal.SIGKILL


def test_a_killed_imports_files_are_removed_and_no_others(site, tmp_path):
    files = {
        "prompts.csv": b"id,prompt\n1,A cat\n",
        "old/1/one.png": picture(),
        "new/1/two.png": picture("blue"),
    }
    folder = write_files(tmp_path / "pictures", files)
    site.migrated().command("import_prompts", folder / "prompts.csv", "--set", "pics")
    site.command("import_outputs", folder / "old", "--set", "pics")
    store = write_files(tmp_path / "data/files", {"media/the operator's own.jpg": b"x"})

    def stored():
        return {path for path in store.rglob("*") if path.is_file()}

    before = stored()
    kill_at(
        site,
        "battles.importing.pending",
        "note_changes",
        "import_outputs",
        folder / "new",
        "--set",
        "pics",
    )
    assert len(stored() - before) == 1
    site.python(CLEAR_UP)
    assert stored() == before


def test_the_files_of_a_job_that_is_still_running_are_left_alone(site, tmp_path):
    site.migrated().python(
        "from battles.media.leftovers import *; from django.core.files.base import ContentFile\n"
        "sys.running = holding_loose_files()\n"
        "note_loose_files(['media/new.jpg'], sys.running.__enter__())\n"
        "default_storage.save('media/new.jpg', ContentFile(b'x'))"
    )
    site.arena("shell", "-c", CLEAR_UP)
    assert (tmp_path / "data/files/media/new.jpg").exists()


@pytest.mark.parametrize("then", ["sweep", "next backup"])
def test_a_killed_backups_hidden_file_is_removed(site, tmp_path, then):
    backups = tmp_path / "backups"
    kill_at(site.migrated(), "arena.backup.making", "write_rows", "backup", backups / "monday.zip")
    assert len(list(backups.iterdir())) == 1
    if then == "sweep":
        site.python(CLEAR_UP)
    else:
        site.command("backup", backups / "tuesday.zip")
    assert {path.name for path in backups.iterdir()} <= {"tuesday.zip"}
