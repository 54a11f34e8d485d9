"""Inputs that reach other days. Each day sells a power of ten, so a sum shows the days in it."""

import random
from datetime import date

import pytest

from lavoro_lake.catalog.targets import Target
from lavoro_lake.lake import Run
from lavoro_lake.model.days import ONE_DAY, span
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.operations.impact.command import impact_of
from lavoro_lake.operations.plan.apply import Change, approval_of
from lavoro_lake.operations.plan.command import make_plan
from lavoro_lake.operations.plan.scope import Scope
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.pipeline.transform import staging
from lavoro_lake.records.attempt import State
from lavoro_lake.status.automatic_work import automatic_runs
from lavoro_lake.status.causes import UntrustedDays
from lavoro_lake.status.planner_reads import read_planner
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.status.shops import noon_of
from lavoro_lake_tests.upgrades import shop
from lavoro_lake_tests.upgrades.contents import rebuilt

pytestmark = pytest.mark.slow

DAYS = span(date(2026, 1, 30), date(2026, 2, 3))
DECLARATIONS = """
TOTAL = dict(description="Total.", contract=Acumulado, key="dia", day="dia", amount="total")
MOVEL = Gold(name="fato_movel", **TOTAL)
MENSAL = Gold(name="fato_mensal", **TOTAL)
del FECHADAS, VISAO, CLIENTES
"""
# Careless on purpose: in one pass over several days, each would give other numbers.
TEMPLATES = {
    "fato_movel": "SELECT dia, SUM(valor) OVER (ORDER BY dia) AS total "
    "FROM {{ gold('fato_vendas', days_back=2) }}",
    "fato_mensal": "SELECT DISTINCT dia, SUM(valor) OVER () AS total "
    "FROM {{ silver('vendas', month=true) }}",
    "fato_acumulado": "SELECT dia, SUM(valor) OVER () AS total "
    "FROM {{ gold('fato_vendas', history=true) }}",
}
TABLES = list(TEMPLATES)
RIGHT = {
    "fato_movel": [1, 11, 111, 1110, 11100],
    "fato_mensal": [11, 11, 11100, 11100, 11100],
    "fato_acumulado": [1, 11, 111, 1111, 11111],
}


def sell(lake, day, amount, customer="ANA", company="sul"):
    shop.send(lake, company, f"{day:%m-%d}", f"{company}{day};{customer};LONDRINA;{amount}")


def opened(path):
    lake = LakeFolder(path)
    shop.open_shops(lake, "sul")
    lake.write("tables/loja.py", shop.DECLARATIONS + DECLARATIONS)
    for name, template in TEMPLATES.items():
        lake.write(f"sql/gold/{name}.sql", template)
    for power, day in enumerate(DAYS):
        sell(lake, day, 10**power)
    return lake


def totals(lake, tables=TABLES):
    query = f"SELECT total FROM {shop.GOLD}.{{}} ORDER BY dia"
    return {table: [total for (total,) in lake.sql(query.format(table))] for table in tables}


def built(attempts, table):
    return {a.day: a.state for (_, name, _), a in attempts.items() if name == table}


@pytest.fixture(scope="module", autouse=True)
def _the_day_after():
    with noon_of(DAYS[-1] + ONE_DAY):
        yield


@pytest.fixture(scope="module")
def backfilled(tmp_path_factory):
    lake = opened(tmp_path_factory.mktemp("windows"))
    lake.load(TABLES, DAYS[0], DAYS[-1])
    return lake


@pytest.fixture
def loaded(backfilled, tmp_path):
    return backfilled.copy_into(tmp_path)


@pytest.fixture
def empty(tmp_path):
    return opened(tmp_path / "lake")


def test_a_backfill_gives_the_numbers_of_days_run_singly_in_any_order(backfilled, empty):
    empty.load("fato_vendas", DAYS[0], DAYS[-1])
    for day in random.Random(3).sample(DAYS, len(DAYS)):
        empty.load(TABLES, day, only=True)

    assert totals(backfilled) == totals(empty) == RIGHT
    for lake in (backfilled, empty):
        assert not lake.sql("SELECT * FROM ctl_dev.publicacao WHERE NOT confiavel_flag")


def test_days_that_do_not_fit_in_one_statement_are_staged_in_parts(loaded, monkeypatch):
    monkeypatch.setattr(staging, "_MOST_DAYS", 2)
    loaded.load(TABLES, DAYS[0], DAYS[-1], only=True)

    assert totals(loaded) == RIGHT


def test_a_template_declared_across_days_sees_one_day_at_a_time(loaded):
    declared = DECLARATIONS.replace('"fato_movel",', '"fato_movel", one_day_only=True,')
    loaded.write("tables/loja.py", shop.DECLARATIONS + declared)
    template = TEMPLATES["fato_movel"].replace(", days_back=2", "")
    loaded.write("sql/gold/fato_movel.sql", template)
    loaded.load("fato_movel", DAYS[0], DAYS[-1], only=True)
    assert totals(loaded)["fato_movel"] == [1, 10, 100, 1000, 10000]

    # The first day's row is dated on the second, which is also in the run.
    moved = template.replace("SELECT dia", f"SELECT GREATEST(dia, DATE '{DAYS[1]}') AS dia")
    loaded.write("sql/gold/fato_movel.sql", moved)
    for attempt in loaded.run("fato_movel", DAYS[0], DAYS[1], only=True).values():
        assert attempt.state is State.FAILED
        assert "the day of its inputs" in attempt.message


def test_a_run_of_one_day_loads_its_window_and_publishes_no_partial_day(empty):
    attempts = empty.load("fato_movel", DAYS[3])

    assert sorted(built(attempts, "fato_vendas")) == DAYS[1:4]
    assert built(attempts, "fato_movel") == {DAYS[3]: State.PUBLISHED}
    assert totals(empty, ["fato_movel"]) == {"fato_movel": [1110]}
    # The rest of February has not come yet.
    assert built(empty.load("fato_mensal", DAYS[2]), "fato_mensal")[DAYS[2]] is State.PUBLISHED
    assert set(totals(empty, ["fato_mensal"])["fato_mensal"]) == {11100}


def test_a_run_rebuilds_the_days_that_read_a_correction_and_no_others(loaded):
    sell(loaded, DAYS[1], 20)
    attempts = loaded.load(TABLES, DAYS[1])

    assert sorted(built(attempts, "fato_movel")) == DAYS[1:4]
    assert sorted(built(attempts, "fato_mensal")) == DAYS[:2]
    assert totals(loaded)["fato_movel"] == [1, 21, 121, 1120, 11100]
    assert totals(loaded)["fato_mensal"] == [21, 21, 11100, 11100, 11100]


def test_the_sensor_catches_up_and_a_rebuild_restores_the_stale_days_as_they_were(loaded):
    sell(loaded, DAYS[3], 2000)
    loaded.load("fato_vendas", DAYS[3])
    (file,) = loaded.path.rglob("*.duckdb")
    file.unlink()

    assert not rebuilt(loaded)
    assert totals(loaded) == RIGHT
    lake = loaded.open()
    tables = [lake.catalog.named(name)[0] for name in TABLES]
    stale = read_planner(lake).stale(tables)
    assert [sorted(stale[table]) for table in tables] == [DAYS[3:], DAYS[2:], DAYS[3:]]
    for chosen, days in automatic_runs(lake, stale):
        list(run_tables(Run(lake, "sensor"), chosen, days))
    assert totals(loaded)["fato_movel"] == [1, 11, 111, 2110, 12100]
    assert totals(loaded)["fato_mensal"] == [11, 11, 12100, 12100, 12100]


def test_a_held_day_is_the_one_cause_of_the_partial_days_that_read_it(empty):
    sell(empty, DAYS[1], 10, customer="")
    attempts = empty.run("fato_movel", DAYS[0], DAYS[-1])

    states = "PUBLICADA RETIDA PARCIAL PARCIAL PUBLICADA"
    assert list(built(attempts, "fato_movel").values()) == states.split()
    lake = empty.open()
    (cause,) = UntrustedDays.read(lake).causes
    assert [table.id.name for table in cause.origins] == ["sul_loja_vendas"]
    assert cause.reaches[lake.catalog.named("fato_movel")[0]] == set(DAYS[1:4])

    sell(empty, DAYS[1], 10)
    assert set(built(empty.load("fato_movel", DAYS[1]), "fato_movel").values()) == {"PUBLICADA"}
    assert totals(empty, ["fato_movel"])["fato_movel"] == RIGHT["fato_movel"]


def test_a_change_of_logic_is_planned_and_applied_through_the_windows(loaded):
    doubled = f"SELECT * REPLACE (IF(dia = '{DAYS[0]}', 2, valor) AS valor) FROM ({{}})"
    template = doubled.format(shop.TEMPLATES["silver/loja_vendas"])
    loaded.write("sql/silver/loja_vendas.sql", template)
    lake = loaded.open()
    moving, monthly, _ = (lake.catalog.named(name)[0] for name in TABLES)
    assert DoubtCode.OTHER_LOGIC in loaded.status().of(moving.id, DAYS[-1]).codes

    change = Change(lake, Scope.of(lake.catalog, [moving]))
    plan = make_plan(lake, change)
    assert [sorted(plan.built[table]) for table in (moving, monthly)] == [DAYS[:3], DAYS[:2]]
    assert totals(loaded) == RIGHT

    applied = [
        a for own in change.apply(Run(lake, "test", approval_of("ana", "Regra."))) for a in own
    ]
    # The other days of silver came out the same, so a window of only those is left alone.
    assert [a.day for a in applied if a.table == moving.id] == DAYS[:3]
    assert totals(loaded)["fato_movel"] == [2, 12, 112, 1110, 11100]
    assert totals(loaded)["fato_mensal"] == [12, 12, 11100, 11100, 11100]
    assert not loaded.sql("SELECT * FROM ctl_dev.ressalvas")


def test_silver_reads_the_day_before_in_bronze(empty):
    since_yesterday = "valor - COALESCE(LAG(valor) OVER (ORDER BY dia), 0) AS valor"
    template = shop.TEMPLATES["silver/loja_vendas"].replace("valor", since_yesterday)
    empty.write("sql/silver/loja_vendas.sql", template.replace("'vendas'", "'vendas', days_back=1"))
    attempts = empty.load("sul_loja_vendas", DAYS[1], DAYS[3])

    query = "SELECT valor FROM silver_operacoes_dev.sul_loja_vendas ORDER BY dia"
    assert empty.sql(query) == [(1,), (9,), (90,), (900,)]
    # The checks on a reload look for the driver's version under its plain name.
    driver = "bronze_operacoes.sul_loja_vendas"
    read = attempts["silver", "sul_loja_vendas", str(DAYS[2])].inputs
    assert read.keys() == {"contract", driver, f"{driver} days_back=1"}


def test_a_month_reads_a_company_only_from_its_first_day(empty):
    joins = {"system": "loja", "first_day": DAYS[3]}
    empty.configure(DAYS[0], companies={"sul": {"system": "loja"}, "norte": joins})
    for day in DAYS[2:4]:
        sell(empty, day, 5, company="norte")
    attempts = empty.load("fato_mensal", DAYS[2])

    assert set(built(attempts, "fato_mensal").values()) == {State.PUBLISHED}
    assert totals(empty, ["fato_mensal"]) == {"fato_mensal": [11105] * 3}
    assert not empty.sql("SELECT * FROM ctl_dev.ressalvas")


def test_the_impact_of_a_day_ends_with_its_windows(backfilled):
    lake = backfilled.open()
    impact = impact_of(lake, [Target(lake.catalog.named("sul_loja_vendas")[0], "valor")], DAYS[1])

    days = {table.id.name: sorted(effect.days) for table, effect in impact.items()}
    assert (days["fato_movel"], days["fato_mensal"]) == (DAYS[1:4], DAYS[:2])
