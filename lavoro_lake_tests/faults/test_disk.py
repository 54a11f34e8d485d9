"""A disk that fills up, and bronze files that are damaged."""

import resource
import subprocess
from contextlib import contextmanager, suppress
from functools import partial

import pytest

from lavoro_lake_tests.faults import invariants
from lavoro_lake_tests.faults.boundaries import Boundary, Trap
from lavoro_lake_tests.faults.kills import Kill, strike
from lavoro_lake_tests.faults.processes import lavoro, succeed
from lavoro_lake_tests.faults.sight import look
from lavoro_lake_tests.faults.world import B_ORDERS, B_SALES, G_CLOSED, S_ORDERS

pytestmark = pytest.mark.faults

FREE_SOME = "A disk is full. Free some space"
# Under a limit on each file the disk is not full, and SQLite tells only of an I/O error.
NO_ROOM = "that its disk has room"


def _use_up(file):
    with suppress(OSError), file.open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(65536))


def _limit_each_file():
    resource.setrlimit(resource.RLIMIT_FSIZE, (16384, 16384))


@contextmanager
def small_disk(folder, *, mounted):
    """Give what fills the disk: a tmpfs where one may be mounted, or else a limit on each file."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", folder]
    if not mounted or subprocess.run(mount, capture_output=True).returncode:
        yield _limit_each_file
        return
    try:
        yield partial(_use_up, folder / "ballast")
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize(
    ("at", "mounted"),
    [
        (None, True),
        (Boundary("dagster", "run", "started", 1), True),
        (Boundary(*B_ORDERS, "file in place", 2), True),
        (Boundary(*S_ORDERS, "before the commit", 1), True),
        (Boundary(*B_SALES, "before the commit", 1), False),
    ],
    ids=str,
)
def test_a_full_disk_is_told_with_its_remedy(scenarios, tmp_path, at, mounted):
    disk = tmp_path / "disk"
    with small_disk(disk, mounted=mounted) as fill:
        lake = scenarios.again.copy_to(disk / "lake")
        trap = Trap(tmp_path / "trail", at, fill) if at else fill
        result = lavoro(lake, *scenarios.again.command, prepare=[trap])
        assert result.returncode == 1, result.stderr
        assert "Traceback" not in result.stderr
        told = [NO_ROOM] if fill is _limit_each_file else ["No space left on device", FREE_SOME]
        assert all(words in result.stderr for words in told), result.stderr
        succeed(lake, "sql", "SELECT * FROM gold_operacoes_dev.fato_loja")  # While it is full.
        (disk / "ballast").unlink(missing_ok=True)
        assert not scenarios.again.judge(lake)


def truncated(content):
    return content[: len(content) // 2]


def altered(content):
    """Still a valid file, with the same count and sum: only its checksum can tell."""
    assert b"P31-" in content
    return content.replace(b"P31-", b"Q31-")


@pytest.mark.parametrize("damage", [truncated, altered])
def test_a_damaged_file_whose_source_is_gone_fails_its_day(scenarios, tmp_path, damage):
    scenario = scenarios.again
    lake, _ = strike(Kill(scenario, Boundary(*B_ORDERS, "manifest in place", 2)), tmp_path / "lake")
    folder = lake.path / "bronze/bronze_operacoes_dev" / B_ORDERS[1]
    (manifest,) = (m for m in folder.rglob("*.json") if b"dia_31.csv" in m.read_bytes())
    file = manifest.with_suffix(".parquet")
    file.write_bytes(damage(file.read_bytes()))
    next(lake.path.glob("entrada/*/dia_31.csv")).unlink()

    result, sight = lavoro(lake, *scenario.command), look(lake)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert f"{file} is missing or damaged. Restore it" in result.stderr
    failed = {
        (row["camada"], str(row["data_particao"]))
        for row in sight.rows["ctl", "publicacao"]
        if row["situacao"] == "FALHA"
    }
    assert failed == {(layer, "2026-01-31") for layer in ("bronze", "silver", "gold")}
    assert not list(invariants.whole(sight, scenario.versions))

    scenarios.after.set_up(lake)  # The file is sent again.
    assert not scenario.judge(lake)


def test_a_closed_month_whose_file_was_altered_is_not_published(scenarios, tmp_path):
    scenario = scenarios.close
    lake, _ = strike(Kill(scenario, Boundary(*G_CLOSED, "manifest in place", 1)), tmp_path / "lake")
    (file,) = (lake.path / "bronze/gold_operacoes_dev" / G_CLOSED[1]).rglob("*.parquet")
    backup = file.read_bytes()
    file.write_bytes(backup.replace(b"parquet-cpp", b"PARQUET-CPP"))  # The same rows, even.
    assert file.read_bytes() != backup

    result = lavoro(lake, *scenario.command)
    assert (result.returncode, "damaged. Restore it" in result.stderr) == (1, True), result.stderr
    assert not look(lake).days(G_CLOSED)

    file.write_bytes(backup)
    assert not scenario.judge(lake)


def test_a_damaged_chunk_of_an_interrupted_extraction_is_read_again(scenarios, tmp_path):
    scenario = scenarios.first
    lake, _ = strike(Kill(scenario, Boundary(*B_SALES, "manifest in place", 1)), tmp_path / "lake")
    (file,) = (lake.path / "bronze/bronze_operacoes_dev" / B_SALES[1]).rglob("*.parquet")
    file.write_bytes(truncated(file.read_bytes()))
    assert not scenario.judge(lake)
