"""A new lake is closed to the machine's other users, and an existing one is left as it is."""

import os
import stat

import pytest

from lavoro_lake.catalog.home import open_home
from lavoro_lake.demo.lake import write_demo
from lavoro_lake.orchestration.runtime.instance import prepare_instance
from lavoro_lake.pipeline.commit.journal import mark_format
from lavoro_lake_tests.lakes import LakeFolder

FIRST_WRITES = {
    "command": lambda lake: prepare_instance(open_home(lake.path)),
    "dagster dev": lambda lake: mark_format(lake.open()),
}


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("exists", [False, True])
def test_init_makes_a_private_folder(tmp_path, exists):
    lake = LakeFolder(tmp_path / "pai/lago")
    if exists:
        lake.write("README.md", "")
    assert lake.call("init").returncode == 0
    assert (mode(lake.path), mode(lake.path.parent)) == (0o700, 0o755)


def test_the_demo_makes_a_private_folder(tmp_path):
    write_demo(tmp_path / "demo", 1)
    assert mode(tmp_path / "demo") == 0o700


@pytest.mark.parametrize("write", FIRST_WRITES)
def test_a_first_run_closes_a_cloned_lake_and_its_bronze_only_once(lake, tmp_path, write):
    lake.configure(environments={"dev": {"bronze": "../bronze"}})
    lake.write("lake.format", "format_version: 1\n")
    FIRST_WRITES[write](lake)
    assert (mode(lake.path), mode(tmp_path / "bronze")) == (0o700, 0o700)

    lake.path.chmod(0o755)
    for again in FIRST_WRITES.values():
        again(lake)
    assert (mode(lake.path), mode(lake.path / "dagster")) == (0o755, 0o700)


def test_an_existing_lake_stays_open_and_doctor_says_so(lake):
    lake.write("bronze/lake.format", "format_version: 1\n")
    for write in FIRST_WRITES.values():
        write(lake)
    assert (mode(lake.path), mode(lake.path / "bronze")) == (0o755, 0o755)
    done = lake.call("doctor")
    assert done.returncode == 0
    assert f"note   privacy: {lake.path} is open to every user" in done.stdout
    assert f"`chmod o-rwx {lake.path}`" in done.stdout

    lake.path.chmod(0o750)
    assert "privacy" not in lake.call("doctor").stdout


def test_a_teams_folder_stays_open_to_the_team(lake):
    lake.path.chmod(0o2775)
    mark_format(lake.open())
    assert mode(lake.path) == 0o2770


def test_a_folder_that_everyone_uses_stays_open_and_the_lakes_files_do_not(lake, caplog):
    lake.path.chmod(0o1777)
    mark_format(lake.open())
    assert (mode(lake.path), mode(lake.path / "bronze")) == (0o1777, 0o700)
    assert "Give the lake a folder of its own" in caplog.text
