"""A day's work does not grow with the days before it. These count work, and never time it."""

import os
import subprocess
import sys
from datetime import date, timedelta

import pytest
import time_machine

from lavoro_lake.model.days import span
from lavoro_lake.operations.status.command import report_status
from lavoro_lake.records.attempt import State
from lavoro_lake.records.ctl import states
from lavoro_lake.records.files.baseline import BaselineUpdate
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake.records.files.manifest import Load
from lavoro_lake.status import affected_days
from lavoro_lake.status.planner import Planner
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.pipeline.mini_erp import drop, mini

GOLD, DAYS = "fato_vendas_diarias", 400
FIRST = date(2024, 1, 1)
LAST = FIRST + timedelta(DAYS - 1)


def order(day, price=10):
    return f"P{day};{day};SP;Sementes;{price},00;1;pago"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("growth")).configure(str(FIRST), chunk_days=DAYS)
    for start in range(0, DAYS, 20):
        lake.drop_orders(f"{start}.csv", *(order(FIRST + timedelta(start + n)) for n in range(20)))
    lake.load(GOLD, FIRST, LAST)
    opened = lake.open()
    opened.bronze.loads(opened.catalog.named(f"bronze.{ORDERS}")[0].id)
    return lake


@pytest.fixture
def lake(loaded, tmp_path):
    return loaded.copy_into(tmp_path)


@pytest.fixture
def calls(monkeypatch):
    def count(owner, name):
        made, original = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: made.append(given) or original(*given))
        return made

    return count


def test_one_more_day_reads_neither_the_old_manifests_nor_the_old_attempts(lake, calls):
    day = LAST + timedelta(1)
    lake.drop_orders("novo.csv", order(day))
    manifests, attempts = calls(BronzeStore, "read_manifest"), calls(states, "attempt_of")

    assert len(lake.load(GOLD, day)) == 3
    assert [model for _, model, _ in manifests] == [BaselineUpdate, Load]
    assert 0 < len(attempts) < 50


def test_finding_that_every_day_is_in_order_makes_next_to_no_attempts(loaded, calls):
    attempts = calls(states, "attempt_of")
    lake = loaded.open()
    calendar = set(lake.catalog.named("dim_calendario"))
    found = [each for each in report_status(lake).entries if each.origins.keys() != calendar]

    assert {(each.kind, min(each.days)) for each in found} == {("missed", LAST + timedelta(1))}
    assert 0 < len(attempts) < 50


def test_status_downloads_no_row_for_each_day_even_when_a_company_is_new(lake, monkeypatch):
    lake.configure(str(FIRST), companies={name: {"system": "arquivo"} for name in ("exemplo", "b")})
    opened, sizes = lake.open(), []
    with opened.warehouse.reader() as session:
        stream = type(session).stream

    def counted(*given, **named):
        batches = list(stream(*given, **named))
        sizes.append(sum(map(len, batches)))
        return iter(batches)

    monkeypatch.setattr(type(session), "stream", counted)
    report_status(opened)
    assert 0 < max(sizes) < 50


def test_status_finds_the_days_missed_between_loaded_ones(tmp_path):
    lake, days = LakeFolder(tmp_path).configure(str(FIRST)), span(FIRST, FIRST + timedelta(5))
    lake.drop_orders("0.csv", *map(order, days))
    with time_machine.travel("2024-01-07 15:00-03:00"):
        lake.load(GOLD, days[0], days[1])
        lake.load(GOLD, days[4])
        opened = lake.open()
        report = report_status(opened)
    (silver,) = opened.catalog.named(f"silver.{ORDERS}")
    assert report.status.not_loaded(silver, days[0], days[5]) == [days[2], days[3], days[5]]
    assert [day for day in days if report.status.of(silver.id, day).is_trusted] == [
        *days[:2],
        days[4],
    ]


def test_status_loads_nothing_that_only_a_run_needs(loaded):
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "lavoro_lake", "status"],
        env=os.environ | {"LAVORO_HOME": str(loaded.path)},
        capture_output=True,
        text=True,
        check=False,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "tables are published" in done.stdout and "duckdb" in imported
    assert not imported & {"dagster", "sqlalchemy", "chardet", "xlrd", "xlsxwriter"}


def test_a_run_finishes_the_days_that_an_earlier_one_left_stale_and_summaries_agree(lake):
    lake.drop_orders("0.csv", *(order(FIRST + timedelta(n), 10 + (n == 0)) for n in range(20)))
    lake.load(f"silver.{ORDERS}", FIRST)
    assert lake.run(GOLD, LAST + timedelta(1))["gold", GOLD, "2025-02-04"].state is State.FAILED
    total = f"SELECT SUM(receita) FROM gold_operacoes_dev.{GOLD}"
    assert lake.sql(total) == [(10 * DAYS + 1,)]

    # A day that fails after it was published has two records.
    lake.write(f"entrada/{ORDERS}/20.csv", "nada\n1\n")
    lake.run(GOLD, FIRST + timedelta(25))
    opened = lake.open()
    recorded = opened.states()
    for days in recorded.values():
        state = days[FIRST + timedelta(25)]
        assert (state.last.state, state.published.state) == (State.FAILED, State.PUBLISHED)
        assert states.summaries_of(days) == states.summaries_of(dict(days))
    assert Planner(opened.settings, recorded).stale(opened.catalog.tables.values()) == {}


@pytest.mark.slow
def test_a_balance_reads_every_days_record_again_only_if_a_later_day_is_built(tmp_path, calls):
    lake, balance = LakeFolder(tmp_path), "fato_balancete"
    mini(lake)
    last = f"SELECT MAX(saldo_final) FROM gold_operacoes_dev.{balance}"
    with time_machine.travel("2026-01-02 15:00-03:00"):
        drop(lake, "01;A;X;10", "02;B;X;5")
        lake.load(balance, "2026-01-01", "2026-01-02")
        reads = calls(affected_days, "read_planner")
        lake.load(balance, "2026-01-02")
        assert len(reads) == 1  # At the start of the run.

        drop(lake, "01;A;X;20", "02;B;X;5")
        lake.load("silver.a_mini_lancamentos", "2026-01-01", "2026-01-02")
        lake.load(balance, "2026-01-02", only=True)
        assert lake.sql(last) == [(15,)]
        lake.load(balance, "2026-01-01", only=True)
    assert lake.sql(last) == [(25,)]
