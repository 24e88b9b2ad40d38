"""The product as strangers get it: a fresh clone, a wheel, a git URL."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.journeys import loop
from tests.support.services import program
from tests.support.site import CHECKOUT, Site

UV = CHECKOUT / ".tools/bin/uv"


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder, git = tmp_path_factory.mktemp("clone"), program("git")
    for name in run(git, "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    run(git, "init", "--quiet", cwd=folder)
    run(git, "add", ".", cwd=folder)
    run(git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "Test", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(UV, "build", "--quiet", "--wheel", "--out-dir", folder, clone)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    """With pip and only the dependencies that the wheel declares. They come from uv's cache."""
    folder = tmp_path_factory.mktemp("venv")
    run(UV, "venv", "--quiet", "--python", sys.executable, folder)
    locked = folder / "locked.txt"
    locked.write_text(run(UV, "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=CHECKOUT))
    run(UV, "pip", "install", "--quiet", "--python", folder, "--constraint", locked, "pip", wheel)
    run(UV, "pip", "uninstall", "--quiet", "--python", folder, "humaneval-arena")
    return folder


@pytest.fixture
def pip(environment):
    """An installation keeps the dependencies of the one before, and nothing of its arena."""
    yield environment / "bin/pip"
    run(environment / "bin/pip", "uninstall", "--quiet", "--yes", "humaneval-arena")
    assert not (environment / "bin/arena").exists()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_whole_loop_works_when_installed_with_pip(origin, pip, wheel, clone, texts, tmp_path, page):
    run(pip, "install", "--quiet", "--no-compile", wheel if origin == "wheel" else f"git+{clone.as_uri()}")
    site = Site(tmp_path, programs=pip.parent)
    site.command("migrate")
    loop.load_texts(site, texts)
    admin_page = "import django.template.loader as t; print(t.render_to_string('admin/base_site.html'))"
    assert site.python(admin_page).count("css/admin.css") == 1
    with site.serving():
        loop.new_account_votes_and_reaches_the_leaderboard(site, page)
        loop.imported_votes_give_their_planted_order(site)


def test_one_command_opens_the_demo_from_a_fresh_clone(clone, site, page):
    with site.serving(clone / "scripts/start", "--demo", seconds=240):
        page.goto(f"{site.url}/leaderboard/")
        expect(page.locator("table.board").first.locator("tbody tr")).to_have_count(5)
        for path in ("/", "/downloads/", "/accounts/signup/", "/admin/", "/missing/", "/vote/"):
            page.goto(site.url + path)
            expect(page.locator("body")).to_contain_text("the votes are simulated")
        assert len(loop.vote_by_keyboard(page, "a")) == 2
        assert b"simulated" in site.get("/downloads/latest/manifest.json")
    assert not (site.folder / "data").exists()
