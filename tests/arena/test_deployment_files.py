import json
import re
import tomllib

import pytest

from tests.support.compose import read_env_example, read_services
from tests.support.site import CHECKOUT

DOCKERFILE = (CHECKOUT / "Dockerfile").read_text()
SERVICES = read_services({"ARENA_SECRET_KEY": "key", "POSTGRES_PASSWORD": "password"})


def test_the_example_holds_no_usable_secret():
    with pytest.raises(AssertionError, match="is required"):
        read_services(read_env_example())


def test_the_example_names_only_settings_that_exist():
    known = (CHECKOUT / "docs/settings.md").read_text() + (CHECKOUT / "docker-compose.yml").read_text()
    assert all(re.search(rf"[`{{]{name}[`:]", known) for name in read_env_example())


def test_there_is_one_beat_and_it_cannot_be_scaled():
    beats = [each for each in SERVICES.values() if {"beat", "--beat", "-B"} & set(each.get("command", []))]
    assert [bool(beat.get("container_name")) for beat in beats] == [True]


def test_only_the_web_is_published_and_only_on_loopback():
    assert [port for each in SERVICES.values() for port in each.get("ports", [])] == ["127.0.0.1:8000:8000"]


def test_the_database_and_the_shared_data_folder_are_volumes():
    folder = re.search(r"ARENA_DATA_DIR=(\S+)", DOCKERFILE)[1]
    assert {each["volumes"][0] for each in SERVICES.values() if "build" in each} == {f"data:{folder}"}
    assert SERVICES["postgres"]["volumes"] == ["postgres:/var/lib/postgresql/data"]


def test_the_image_runs_the_web_command_without_root_from_the_lock_file():
    assert json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.M)[1]) == SERVICES["web"]["command"]
    assert int(re.findall(r"^USER (.*)", DOCKERFILE, re.M)[-1]) > 0
    assert {"--frozen" in line for line in DOCKERFILE.splitlines() if "uv sync" in line} == {True}


def test_the_build_context_has_all_that_the_package_is_built_from():
    wheel = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    needed = {path.split("/")[0] for path in [*wheel["packages"], *wheel["force-include"]]}
    assert needed <= set(re.findall(r"^!(.*)", (CHECKOUT / ".dockerignore").read_text(), re.M))
