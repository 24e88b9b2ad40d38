"""The product as strangers get it: a fresh clone, a wheel, a git URL."""

import html
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from playwright.sync_api import expect

from dumps.engine_wheel import engine_wheel
from tests.journeys import loop
from tests.journeys.scripted import run_the_documented_script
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
def pip(wheel, tmp_path_factory):
    """In an environment with only the dependencies that the wheel declares. They come from uv's cache."""
    folder = tmp_path_factory.mktemp("venv")
    run(UV, "venv", "--quiet", "--python", sys.executable, folder)
    locked = folder / "locked.txt"
    locked.write_text(run(UV, "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=CHECKOUT))
    run(UV, "pip", "install", "--quiet", "--python", folder, "--constraint", locked, "pip", wheel)
    run(UV, "pip", "uninstall", "--quiet", "--python", folder, "humaneval-arena")
    lend_bytecode(folder)
    return folder / "bin/pip"


def lend_bytecode(environment):
    """Compiling the dependencies again takes longer than the test. Python ignores bytecode that is stale."""
    ours = Path(sysconfig.get_path("purelib"))
    theirs = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    for cache in ours.rglob("__pycache__"):
        copy = theirs / cache.relative_to(ours)
        if copy.parent.is_dir():
            shutil.copytree(cache, copy, dirs_exist_ok=True)


def installed_files(pip, origin, folder):
    run(pip, "install", "--quiet", "--no-compile", "--no-deps", "--target", folder, origin)
    about_the_origin = ("direct_url.json", "RECORD")
    files = [path for path in folder.rglob("*") if path.is_file() and path.name not in about_the_origin]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_git_url_installs_the_same_files_as_the_wheel(pip, wheel, clone, tmp_path):
    from_git = installed_files(pip, f"git+{clone.as_uri()}", tmp_path / "git")
    assert {"bin/arena", "humaneval_client/py.typed", "arena/templates/base.html"} < set(from_git)
    assert from_git == installed_files(pip, wheel, tmp_path / "wheel")


def test_the_whole_loop_works_when_installed_with_pip(pip, wheel, texts, tmp_path, page):
    run(pip, "install", "--quiet", "--no-compile", wheel)
    site = Site(tmp_path, programs=pip.parent)
    site.command("migrate")
    loop.load_texts(site, texts)
    admin_page = "import django.template.loader as t; print(t.render_to_string('admin/base_site.html'))"
    assert site.python(admin_page).count("css/admin.css") == 1
    with site.serving():
        loop.new_account_votes_and_reaches_the_leaderboard(site, page)
        loop.imported_votes_give_their_planted_order(site)
        a_visitor_with_only_python_follows_the_downloads_page(site, pip, tmp_path / "visitor")


def a_visitor_with_only_python_follows_the_downloads_page(site, pip, folder):
    """The dependencies are lent by the arena's environment, which spares fetching SciPy again."""
    page = html.unescape(site.get("/downloads/").decode())
    install, *steps = re.findall(r'id="(?:install|verify|command)">([^<]*)', page)
    address = re.search(r'pip install "(.*)"', install)[1]
    assert address.endswith(engine_wheel().sha256)  # as built from a checkout
    run(pip, "install", "--quiet", "--no-compile", "--no-deps", "--target", folder, address)
    only_the_wheel = {"PATH": str(folder / "bin"), "PYTHONPATH": str(folder)}
    subprocess.run(["/bin/sh", "-ec", "\n".join(steps)], cwd=folder, env=only_the_wheel, check=True)


def test_a_script_runs_an_evaluation_with_only_the_client_from_a_wheel_and_from_git(clone, tmp_path):
    run(UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, clone / "client")
    site = Site(tmp_path, ARENA_SWEEP_SECONDS="1").migrated()
    site.python(
        "from django.contrib.auth.models import Group, User\n"
        "User.objects.create_user('lab', is_staff=True).groups.set(Group.objects.all())"
    )
    origins = {"texts": next(tmp_path.glob("*.whl")), "pictures": f"git+{clone.as_uri()}#subdirectory=client"}
    with site.serving():
        for kind, origin in origins.items():
            run(UV, "venv", "--quiet", "--python", sys.executable, venv := tmp_path / f"{kind}-venv")
            run(UV, "pip", "install", "--quiet", "--python", venv, origin)
            assert not list(venv.glob("lib/*/site-packages/django"))
            run_the_documented_script(site, venv / "bin/python", tmp_path / kind, pictures=kind == "pictures")


def test_one_command_opens_the_demo_from_a_fresh_clone(clone, site, page):
    with site.serving(clone / "scripts/start", "--demo", seconds=240):
        page.goto(f"{site.url}/leaderboard/")
        expect(page.locator("table.board").first.locator("tbody tr")).to_have_count(5)
        for path in ("/", "/downloads/", "/accounts/signup/", "/admin/", "/missing/", "/vote/"):
            page.goto(site.url + path)
            expect(page.locator("body")).to_contain_text("the votes are simulated")
        page.check("[name=consent]")
        page.get_by_role("button", name="Start voting").click()
        assert len(loop.vote_by_keyboard(page, "a")) == 2
        assert b"simulated" in site.get("/downloads/latest/manifest.json")
    assert not (site.folder / "data").exists()
