"""What the lake knows to be doubtful is said by every reader of its records, while it lasts."""

from dataclasses import replace
from datetime import date, timedelta

import pyarrow.parquet as pq
import pytest
import time_machine

from lavoro_lake.model.days import now
from lavoro_lake.model.kinds import Frozen
from lavoro_lake.monitoring.alerts.differences import (
    defer_difference_incidents,
    failing_comparisons,
)
from lavoro_lake.monitoring.health import overview
from lavoro_lake.monitoring.health.answer import Answer
from lavoro_lake.monitoring.health.facts import gather
from lavoro_lake.records.attempt import Attempt, State
from lavoro_lake.records.ctl import differences
from lavoro_lake.records.ctl.control import row_of
from lavoro_lake.records.ctl.differences import Comparison
from lavoro_lake.records.ledger import Tally
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.stores import reconciled

DAY = date(2026, 1, 1)
GOLD = "fato_vendas_diarias"
LATE = f"P-2;{DAY};SP;Sementes;5,00;1;pago"


@pytest.fixture(scope="module", autouse=True)
def _it_is_the_next_day():
    with time_machine.travel("2026-01-02 12:00-03:00"):
        yield


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    lake = LakeFolder(tmp_path_factory.mktemp("doubts")).configure()
    lake.drop_orders("a.csv", f"P-1;{DAY};SP;Sementes;10,00;1;pago")
    lake.load([GOLD, "dim_calendario"], DAY)
    return lake


@pytest.fixture
def lake(loaded, tmp_path):
    return loaded.copy_into(tmp_path)


def exported(lake):
    done = lake.call("export", GOLD, "--out", lake.path.parent / "x.parquet")
    (state,) = pq.read_table(lake.path.parent / "x.publicacao.parquet")["situacao"].to_pylist()
    return done.returncode, state


def test_a_calendar_adds_no_rows_to_golds_totals(loaded):
    query = "SELECT tabelas, linhas_origem, linhas_recebidas FROM ctl_dev.indicadores_projeto"

    assert loaded.sql(f"{query} WHERE camada = 'gold'") == [(2, 1, 1)]


def test_a_day_that_nothing_fed_has_no_amount_rather_than_a_zero(loaded):
    amounts = "SELECT tabela, valor_publicado FROM ctl_dev.indicadores WHERE camada = 'gold'"

    assert dict(loaded.sql(amounts)) == {GOLD: 10, "dim_calendario": None}


@pytest.mark.slow
def test_a_difference_stands_until_the_source_agrees_again_and_returns_with_it(lake):
    def reconcile():
        _, (row,) = reconciled(lake, "--from", DAY)
        opened, status = lake.open(), lake.status()
        with opened.warehouse.reader() as session:
            incidents = defer_difference_incidents(opened, session, status, now())()
        return row["situacao"], row["valor_faltante"], len(incidents)

    late = lake.drop_orders("b.csv", LATE)
    assert reconcile() == ("ABERTA", "5.00", 1)
    assert exported(lake) == (1, "DIVERGENTE")

    late.write_bytes(b"")  # A source that cannot be read confirms nothing, and denies nothing.
    assert reconcile() == ("NAO_CONFIRMADA", "5.00", 1)

    late.unlink()
    assert reconcile() == ("DESFEITA", "5.00", 0)
    assert gather(lake.open(), now(), 30).summary.answer is Answer.YES

    lake.drop_orders("b.csv", LATE)
    assert reconcile() == ("ABERTA", "5.00", 1)


def test_a_day_published_beside_an_unreadable_file_is_not_simply_trusted(lake):
    lake.drop_orders("b.csv", LATE.replace("5,00", "1.234"))
    attempts = lake.run(GOLD, DAY)
    assert {layer for layer, _, _ in attempts} == {"bronze", "silver", "gold"}
    assert all(attempt.state.is_good for attempt in attempts.values())

    facts = gather(lake.open(), now(), 30)

    assert facts.summary.answer is Answer.WITH_CARE
    assert ["b.csv" in cause.technical[0] for cause in facts.causes] == [True]
    assert exported(lake) == (0, "PARCIAL")


def test_a_ledger_does_not_close_while_silver_lags_behind_bronze(lake):
    lake.drop_orders("b.csv", LATE)
    lake.load(f"bronze.{ORDERS}", DAY)

    facts = gather(lake.open(), now(), 30)
    (journey,) = overview.journeys_of(overview.entries_of(facts.statuses, facts.states, DAY))

    assert (journey.bronze.rows, journey.silver.ledger.valid.rows) == (2, 1)
    assert journey.balances is False


def test_a_difference_reaches_later_balances_but_no_later_movement_and_no_closed_month(tmp_path):
    companies = {"a": {"system": "protheus", "url": "sqlite://"}}
    lake = LakeFolder(tmp_path).configure(companies=companies)
    opened = lake.open()
    catalog, control, one = opened.catalog, opened.control, Tally(1)
    bronze = [table.id for table in catalog.tables.values() if table.id.layer == "bronze"]
    published = Attempt(bronze[0], DAY, State.PUBLISHED, version="v", sequence=1)
    days = [
        replace(published, table=t, day=DAY + timedelta(n)) for t in catalog.tables for n in (0, 1)
    ]
    with opened.warehouse.writer(bronze[0]) as session:
        control.ensure(session)
        session.commit([control.append(session, "execucao", map(row_of, days))], "SELECT TRUE")
        for table in bronze:
            kind = differences.DifferenceKind.MISSING
            found = differences.Difference(table, DAY, "", kind, one, Tally(), Tally(), (), now())
            check = Comparison(str(table), table, now(), DAY, DAY)
            differences.record(control, opened.bronze, session, check, [found])

    def reached(day):
        rows = lake.sql(
            "SELECT tabela FROM ctl_dev.ressalvas "
            f"WHERE camada = 'gold' AND codigo = 'DIVERGENTE' AND data_particao = '{day}'"
        )
        return {name for (name,) in rows}

    assert reached(DAY + timedelta(1)) == {"fato_balancete"}
    assert "fato_faturamento" in reached(DAY)
    frozen = {t.id.name for t in catalog.tables.values() if isinstance(t.declaration, Frozen)}
    assert frozen and frozen.isdisjoint(reached(DAY))


@pytest.mark.parametrize(
    ("faults", "incidents"),
    [(["", "slow"], 0), (["slow", "slow"], 1), (["slow", "slow", ""], 0), (["slow", "", "x"], 0)],
)
def test_a_reconciliation_that_fails_two_nights_running_is_an_incident(loaded, faults, incidents):
    catalog = loaded.open().catalog
    (table,) = catalog.named(f"bronze.{ORDERS}")
    nights = [
        Comparison(str(n), table.id, now() + timedelta(n), DAY, DAY, scheduled=True, fault=fault)
        for n, fault in enumerate(faults)
    ]

    assert len(failing_comparisons(catalog, nights)) == incidents
