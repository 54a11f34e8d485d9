"""A part of a loaded file that was not read doubts its days, until something settles it."""

from dataclasses import replace
from datetime import date

import pytest

from lavoro_lake.model.unread import Unread
from lavoro_lake.sources import files
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.status.test_doubts import (
    D03,
    D04,
    D05,
    DAILY_SALES,
    ORDER_TABLES,
    drop_unreadable,
    each,
    orders,
    untrusted,
)
from lavoro_lake_tests.upgrades.contents import lose_all_but_bronze

PART = Unread("in sheet 'B'", "da aba 'B'", 1200, "Move them", days=(D03, date(2025, 1, 1)))


def doubted(*days):
    return {
        k: v
        for day in days
        for k, v in each(ORDER_TABLES, day, "ARQUIVO_ILEGIVEL", "PARCIAL").items()
    }


@pytest.fixture(scope="module", autouse=True)
def _a_reader_that_finds_a_part_beside_the_orders_of_pr():
    open_cells = files.open_cells

    def with_part(request):
        has_part = b"\nPR" in request.path.read_bytes() and not request.format.sheet
        return replace(open_cells(request), unread=lambda: [PART] * has_part)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "open_cells", with_part)
        yield


@pytest.fixture(scope="module")
def partly_read(tmp_path_factory):
    """The file of the 5th has a part with rows of the 3rd, which was published before."""
    lake = LakeFolder(tmp_path_factory.mktemp("parts")).configure(D03)
    lake.drop_orders("sp.csv", *orders("SP", D03), *orders("SP", D04))
    lake.load(DAILY_SALES, D03, D04)
    lake.drop_orders("pr.csv", *orders("PR", D05))
    lake.load(DAILY_SALES, D05)
    return lake


def test_a_part_doubts_the_days_of_its_load_and_of_its_own_rows(partly_read):
    assert untrusted(partly_read) == doubted(D03, D05)
    assert partly_read.sql("SELECT DISTINCT causa FROM ctl_dev.ressalvas") == [
        ("No arquivo pr.csv, 1.200 linhas da aba 'B' não foram carregadas.",)
    ]
    shown = " ".join(partly_read.call("status").stdout.split())
    assert "pr.csv: 1,200 rows in sheet 'B' were not loaded. Move them." in shown
    assert "send the fixed file under the same name, or add the setting" in shown


@pytest.mark.slow
def test_the_doubt_outlasts_the_file_and_is_not_recorded_again_by_each_run(partly_read, tmp_path):
    lake = partly_read.copy_into(tmp_path)
    (lake.path / "entrada" / ORDERS / "pr.csv").unlink()

    assert {day for _, _, day in lake.load(DAILY_SALES, D04)} == {str(D04)}
    assert untrusted(lake) == doubted(D03, D05)


@pytest.mark.slow
@pytest.mark.parametrize("remedy", ["fixed file", "setting"])
def test_the_doubt_ends_on_all_its_days(partly_read, tmp_path, remedy):
    lake = partly_read.copy_into(tmp_path)
    if remedy == "setting":
        company = {"system": "arquivo", "files": {"pedidos": {"sheet": "A"}}}
        lake.configure(D03, companies={"exemplo": company})
    else:
        lake.drop_orders("pr.csv", *orders("SC", D05))

    lake.load(DAILY_SALES, D05)

    assert untrusted(lake) == {}


@pytest.mark.slow
def test_a_release_covers_its_day_and_only_that_content(partly_read, tmp_path):
    lake = partly_read.copy_into(tmp_path)

    assert lake.call("release", ORDER_TABLES[0], D05, "--reason", "Rascunho").returncode == 0
    assert untrusted(lake) == doubted(D03)
    lake.load(DAILY_SALES, D05)
    assert untrusted(lake) == doubted(D03)

    lake.drop_orders("pr.csv", *orders("PR", D05, 2))
    lake.load(DAILY_SALES, D05)
    assert untrusted(lake) == doubted(D03, D05)


@pytest.mark.slow
def test_a_rebuild_restores_the_doubt(partly_read, tmp_path):
    lake = partly_read.copy_into(tmp_path)
    lose_all_but_bronze(lake)

    assert lake.call("rebuild").returncode == 0

    assert untrusted(lake) == doubted(D03, D05)


@pytest.mark.slow
def test_taking_away_an_unreadable_file_leaves_the_doubt_of_the_part(partly_read, tmp_path):
    lake = partly_read.copy_into(tmp_path)
    file = drop_unreadable(lake, "sc_2026-01-05.csv")
    lake.run(DAILY_SALES, D04)
    assert len(lake.sql("SELECT DISTINCT causa FROM ctl_dev.ressalvas")) == 2

    file.unlink()
    lake.load(DAILY_SALES, D04)

    assert untrusted(lake) == doubted(D03, D05)
    assert len(lake.sql("SELECT DISTINCT causa FROM ctl_dev.ressalvas")) == 1
