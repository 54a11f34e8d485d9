"""A month of loads: each indicator against its own arithmetic, before and after retention."""

import shutil
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from unittest.mock import patch

import pytest
import time_machine
from pytest import approx

from lavoro_lake.model.incident import IncidentKind
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.monitoring.health.answer import Answer
from lavoro_lake.monitoring.health.facts import gather
from lavoro_lake.monitoring.objectives.measure import measure
from lavoro_lake.monitoring.objectives.wording import budget_incidents
from lavoro_lake.operations.retention import command as retention
from lavoro_lake.warehouse.duckdb import _DuckDBSession
from lavoro_lake.warehouse.interface import ConflictError
from lavoro_lake_tests.lakes import ORDERS, LakeFolder
from lavoro_lake_tests.monitoring.month import (
    CORRECTED,
    DAILY,
    DAYS,
    FILE_CAME_LATE,
    HELD,
    HISTORY,
    LATE,
    STARTED_AT,
    at,
    live_a_month,
)

pytestmark = pytest.mark.slow

NEXT_NOON = at(DAYS[-1] + timedelta(1), 12)
AGES = {"detail": 0, "part hourly": 83, "hourly": 200, "daily": 500}
GOLD = "fato_vendas_diarias"
VIEWS = ["indicadores", "indicadores_projeto", "rejeicoes", "custos", "execucao_diaria"]
# The late file's three tries of three tables, then the correction and the early load.
SUPERSEDED = 9 + 3 + 3


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    return live_a_month(LakeFolder(tmp_path_factory.mktemp("month")).configure(str(DAYS[0])))


@pytest.fixture(scope="module")
def aged(month, tmp_path_factory):
    """The lake at each age, each made from the one before."""
    lakes, lake = {}, month.lake
    for age, days in AGES.items():
        lake = lakes[age] = copy_of(lake, tmp_path_factory.mktemp("aged"))
        with time_machine.travel(NEXT_NOON + timedelta(days)):
            retention.retain(lake.open())
    return lakes


def copy_of(lake, folder):
    return LakeFolder(shutil.copytree(lake.path, folder / "lake"))


def series(lake, columns, layer="silver", view="indicadores"):
    query = f"SELECT data_particao, {columns} FROM ctl_dev.{view} WHERE camada = '{layer}'"
    return {day: tuple(values) for day, *values in lake.sql(query)}


@pytest.fixture
def lake(aged):
    """The oldest. Another test requires that every view reads the same at each age."""
    return aged["daily"]


def test_freshness_counts_from_the_days_end_and_from_the_schedule(lake):
    found = series(lake, "atraso_horas, atraso_agendado_horas, data_ultimo_movimento", "gold")

    for day in DAILY[:-1]:
        late = LATE.get(day, 0.5)
        assert found[day] == (approx(6 + late, abs=0.02), approx(late, abs=0.02), day)
    for days_ago, day in enumerate(reversed(HISTORY)):
        waited = 24 * days_ago + STARTED_AT
        assert found[day] == (approx(waited, abs=0.02), approx(max(0, waited - 6), abs=0.02), day)
    assert found[HELD] == (None, None, DAYS[-2])
    flags = series(lake, "carga_historica_flag", "gold")
    assert {day for day, (flag,) in flags.items() if flag} == set(HISTORY[:-1])


def test_completeness_sets_count_and_sum_against_the_source(lake, month):
    columns = "linhas_origem, linhas_recebidas, completude_percentual, valor_origem, valor_recebido"

    expected = {}
    for day, sent in month.orders.items():
        amount = 2 * sent.price * (sent.good + sent.bad_state) - 2 * sent.bad_price
        arrived = day != HELD
        expected[day] = (sent.total, sent.total * arrived, 100 * arrived, amount, amount * arrived)
    assert series(lake, columns) == expected


def test_the_days_revenue_stands_beside_the_same_weekday_of_four_weeks(lake, month):
    found = series(lake, "valor_publicado, valor_media_4_semanas, valor_desvio_percentual", "gold")

    revenue = {day: 2 * sent.price * sent.good for day, sent in month.orders.items()}
    for n, day in enumerate(DAYS[:-1]):
        before = [revenue[DAYS[n - back]] for back in (7, 14, 21, 28) if back <= n]
        mean = sum(before) / len(before) if before else None
        assert found[day] == (
            revenue[day],
            mean and approx(mean, abs=Decimal("1e-9")),
            mean and approx(float(100 * (revenue[day] / mean - 1))),
        )
    assert found[HELD][0] is None


def test_quality_counts_rejections_by_reason_and_orders_without_a_category(lake, month):
    found = series(lake, "rejeicao_percentual, campos_sem_classificacao")
    reasons = lake.sql("SELECT data_particao, SPLIT(motivo, '_')[0], linhas FROM ctl_dev.rejeicoes")

    sent = month.orders.values()
    assert found == {s.day: (approx(100 * (s.total - s.good) / s.total), s.blank) for s in sent}
    assert sorted(reasons) == sorted(
        (s.day, reason, rows)
        for s in sent
        for reason, rows in {"UF": s.bad_state, "PRECO": s.bad_price}.items()
        if rows
    )


def test_cost_is_attributed_to_the_project_and_the_day_that_ran(lake, month):
    found = lake.sql(
        """SELECT projeto, data_execucao, SUM(tentativas), SUM(duracao_segundos), SUM(custo)
        FROM ctl_dev.custos GROUP BY 1, 2"""
    )
    ((read,),) = lake.sql("SELECT SUM(bytes_processados) FROM ctl_dev.custos")

    tries, seconds = Counter(), Counter()
    for (start, end), days in Counter(
        (a.started_at, a.finished_at) for a in month.attempts
    ).items():
        day = (end - timedelta(hours=3)).date()
        tries[day] += days
        seconds[day] += (end - start).total_seconds()
    assert {day: (p, n, float(s), cost) for p, day, n, s, cost in found} == {
        day: ("operacoes", tries[day], approx(seconds[day], abs=1e-4), None) for day in tries
    }
    # A commit's bytes are shared among its days in whole numbers.
    written = sum(file.stat().st_size for file in lake.path.glob("bronze/**/*.parquet"))
    assert 0 <= written - read < len(HISTORY)


def test_a_project_adds_up_its_tables_layer_by_layer(lake, month):
    columns = "projeto, tabelas_publicadas, linhas_origem, linhas_rejeitadas"

    assert series(lake, columns, view="indicadores_projeto") == {
        day: ("operacoes", day != HELD, sent.total, sent.total - sent.good)
        for day, sent in month.orders.items()
    }


def test_on_bigquery_bytes_have_a_price(month):
    opened = month.lake.open()
    telemetry = opened.settings.telemetry.model_copy(update={"price_per_tib": Decimal(2**19)})
    settings = opened.settings.model_copy(update={"telemetry": telemetry})
    home = {"warehouse_kind": "bigquery", "settings": settings}

    rows = month.lake.sql(
        "SELECT bytes_processados, publicacoes, custo, custo_por_publicacao "
        f"FROM ({opened.control.sql('records/ctl/custos', home=home)}) WHERE bytes_processados > 0"
    )

    assert len(rows) == 1 + len(DAILY)
    for read, published, cost, each in rows:
        assert float(cost) == approx(read / 2**21, abs=1e-9)
        assert float(each) == approx(read / 2**21 / published, abs=1e-9)


def test_retention_changes_no_view_and_nothing_that_the_pipeline_reads(aged):
    def everything(lake):
        opened = lake.open()
        with opened.warehouse.reader() as session:
            views = [*VIEWS, "publicacao", "rejeitados", "volume"]
            rows = [Counter(map(str, session.rows(f"SELECT * FROM ctl_dev.{v}"))) for v in views]
            return rows, opened.control.states(session, checks=True), opened.control.count(session)

    before, *after = map(everything, aged.values())

    assert all(before[0])
    assert after == [before] * 3


def test_detail_becomes_hours_and_then_days_while_the_ledger_stays(aged):
    def stored(age):
        ((records,),) = aged[age].sql("SELECT COUNT(*) FROM ctl_dev.execucao")
        query = "SELECT grao, COUNT(*), SUM(tentativas) FROM ctl_dev.execucao_resumo GROUP BY 1"
        return records, aged[age].sql(query)

    assert stored("detail") == (90 + SUPERSEDED, [])
    assert stored("part hourly") == (90 + SUPERSEDED - 3, [("HORA", 3, 3)])
    # The tries at 06:10 and 06:20 share an hour, and a day with the one at 08:00.
    assert stored("hourly") == (90, [("HORA", SUPERSEDED - 3, SUPERSEDED)])
    assert stored("daily") == (90, [("DIA", SUPERSEDED - 6, SUPERSEDED)])
    offences = f"SELECT COUNT(*) FROM ctl_dev.ocorrencias WHERE data_particao = '{CORRECTED}'"
    assert (aged["detail"].sql(offences), aged["hourly"].sql(offences)) == ([(1,)], [(0,)])


def test_the_command_says_what_is_due_then_does_it_once(month, tmp_path):
    lake = copy_of(month.lake, tmp_path)

    with time_machine.travel(NEXT_NOON + timedelta(200)):
        said = [lake.call("retain", *flags).stdout for flags in (["--dry-run"], [], [])]

    assert [f"to totals: {SUPERSEDED}\n" in each for each in said] == [True, True, False]
    assert "over the ceiling of 8%" in said[0]  # The records of a hundred orders outweigh them.


def test_a_commit_is_refused_after_retention_and_a_load_leave_as_many_records(month, tmp_path):
    lake = copy_of(month.lake, tmp_path)
    opened, bronze = lake.open(), TableId(Layer.BRONZE, "operacoes", ORDERS)
    records = "SELECT COUNT(*) FROM ctl_dev.execucao WHERE camada = 'bronze'"
    before = lake.sql(records)
    with opened.warehouse.reader() as session:
        (position,) = session.rows(
            opened.control.sql("pipeline/commit/position", table=bronze, tables=[bronze])
        )
        cursor = opened.control.count(session)

    with time_machine.travel(NEXT_NOON + timedelta(200)):
        retention.retain(opened)
        lake.load(str(bronze), DAYS[0], DAYS[4])

    assert lake.sql(records) == before
    with opened.warehouse.writer(bronze) as session:
        assert opened.control.count(session) != cursor
        guard = opened.control.sql(
            "pipeline/commit/guard", tables=[bronze], records=position["records"]
        )
        with pytest.raises(ConflictError):
            session.commit([], guard)


def test_a_record_committed_while_retention_works_is_not_lost(month, tmp_path):
    lake = copy_of(month.lake, tmp_path)
    commit, commits = _DuckDBSession.commit, []

    def overtaken(session, changes, guard):
        # DuckDB's lock rules this out, but on BigQuery a load may commit at any moment.
        if not commits:
            session._execute(
                "INSERT INTO ctl_dev.execucao SELECT * REPLACE ('new' AS execucao_id, 99 AS "
                f"sequencia) FROM ctl_dev.execucao WHERE data_particao = '{FILE_CAME_LATE}' LIMIT 1"
            )
        commits.append(guard)
        commit(session, changes, guard)

    with (
        time_machine.travel(NEXT_NOON + timedelta(200)),
        patch.object(_DuckDBSession, "commit", overtaken),
    ):
        retention.retain(lake.open())

    assert len(commits) == 2
    assert lake.sql("SELECT SUM(tentativas) FROM ctl_dev.custos") == [(90 + SUPERSEDED + 1,)]


def test_rows_that_only_the_source_has_lower_completeness_until_they_are_loaded(month, tmp_path):
    lake, day, bronze = copy_of(month.lake, tmp_path), DAYS[1], f"bronze.{ORDERS}"
    lake.drop_orders("late.csv", *(f"L-{n};{day};SP;Sementes;5,00;1;pago" for n in range(9)))
    columns = "linhas_origem, linhas_recebidas, completude_percentual"

    with time_machine.travel(NEXT_NOON):
        lake.call("reconcile", bronze, "--from", day)
        assert series(lake, columns, "bronze")[day] == (110, 101, approx(100 * 101 / 110))
        assert gather(lake.open(), NEXT_NOON, 30, day).summary.answer is Answer.NO
        lake.load(bronze, day)
        lake.load(bronze, day)
    repaired = lake.sql("SELECT recarregada_em FROM ctl_dev.reconciliacao")
    with time_machine.travel(NEXT_NOON + timedelta(200)):
        retention.retain(lake.open())

    assert series(lake, columns, "bronze")[day] == (110, 110, 100)
    assert lake.sql("SELECT recarregada_em FROM ctl_dev.reconciliacao") == repaired != [(None,)]


def test_each_objective_spends_its_budget_on_the_loads_that_fell_short(lake):
    opened = lake.open()
    with opened.warehouse.reader() as session:
        found = {each.name: each.budgets for each in measure(opened, session, NEXT_NOON)}

    (freshness,), (quality,) = found["freshness"], found["quality"]
    assert (freshness.bad_days, freshness.judged) == ((DAYS[22], DAYS[25], HELD), 10)
    assert (freshness.table.id.name, freshness.left, freshness.is_spent) == (GOLD, 1, False)
    assert [budget.bad_days for budget in found["completeness"]] == [(HELD,), ()]
    assert quality.bad_days == (DAYS[0], DAYS[12], DAYS[18], DAYS[24], HELD)
    assert (quality.left, quality.is_spent) == (0, True)


def test_a_spent_budget_is_one_incident_that_names_its_owner_and_consequence(month):
    (incident,) = budget_incidents(month.lake.open(), NEXT_NOON)
    (later,) = budget_incidents(month.lake.open(), NEXT_NOON + timedelta(200))

    assert (incident.kind, incident.scope) == (IncidentKind.ERROR_BUDGET, {"quality"})
    assert "5 cargas fora da meta, para um orçamento de 4" in incident.details[1]
    assert "Governança de dados: Revisão da regra" in incident.steps[0]
    # Those days have left the window, and the lake has loaded nothing since.
    assert (later.key, later.scope) == (incident.key, {"freshness"})
