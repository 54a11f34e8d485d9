"""What Dagster shows of a run, on a real instance."""

from datetime import date
from decimal import Decimal

import dagster as dg
import pytest

from lavoro_lake.model.days import span
from lavoro_lake.orchestration.assembly import assemble
from lavoro_lake.orchestration.assets.report import Listener
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.orchestration.runtime.launch import launch, open_instance
from lavoro_lake_tests.lakes import ORDERS

pytestmark = pytest.mark.slow

DAYS = span(date(2026, 1, 1), date(2026, 1, 30))
BAD = "2026-01-17"
SILVER = dg.AssetKey(["silver", "operacoes", ORDERS])
GOLD = dg.AssetKey(["gold", "operacoes", "fato_vendas_diarias"])
HOLD_ON_PRICE = """
    from dataclasses import replace

    from lavoro_lake.tables.arquivo.pedidos import PEDIDOS

    STRICT = replace(PEDIDOS, on_failure={"PRECO_UNITARIO_FORA_DA_FAIXA": "hold"})
"""


def drop(lake, day, price):
    lake.drop_orders(f"{day}.csv", f"P{day};{day};SP;Sementes;{price};1;pago")


def run(lake, days):
    catalog = lake.open().catalog
    return launch(catalog, list(catalog.tables.values()), days, Listener())


def failed_days(lake, key):
    catalog = lake.open().catalog
    partitions = assemble(catalog).resolve_asset_graph().get(key).partitions_def
    with open_instance(catalog) as instance:
        found = instance.get_status_by_partition(key, list(map(str, DAYS)), partitions)
    assert {status.value for status in found.values()} <= {"MATERIALIZED", "FAILED"}
    return [day for day, status in found.items() if status.value == "FAILED"]


def revenue(lake, day):
    query = (
        f"SELECT receita FROM gold_operacoes_dev.fato_vendas_diarias WHERE data_pedido = '{day}'"
    )
    return lake.sql(query)


def test_a_bad_day_in_a_backfill_fails_alone_and_keeps_its_last_good_version(lake):
    lake.write("tables/pedidos.py", HOLD_ON_PRICE)
    drop(lake, BAD, "10,00")
    assert run(lake, [date.fromisoformat(BAD)]) is None

    for day in DAYS:
        drop(lake, day, "-11,00" if str(day) == BAD else "11,00")
    assert "PRECO_UNITARIO_FORA_DA_FAIXA" in run(lake, DAYS)
    assert failed_days(lake, dg.AssetKey(["bronze", "operacoes", ORDERS])) == []
    assert failed_days(lake, SILVER) == failed_days(lake, GOLD) == [BAD]
    assert (revenue(lake, BAD), revenue(lake, "2026-01-18")) == ([(Decimal(10),)], [(Decimal(11),)])
    assert lake.sql(
        "SELECT camada, CAST(data_particao AS STRING), situacao FROM ctl_dev.publicacao "
        "WHERE situacao != 'PUBLICADA' ORDER BY 1"
    ) == [("gold", BAD, "RETIDA"), ("silver", BAD, "RETIDA")]
    with open_instance(lake.open().catalog) as instance:
        history = instance.event_log_storage.get_asset_check_execution_history(
            dg.AssetCheckKey(SILVER, "rules"), limit=100
        )
    verdicts = {
        e.evaluation.partition: e.evaluation.passed for e in reversed(history) if e.evaluation
    }
    assert verdicts == {str(day): str(day) != BAD for day in DAYS}

    drop(lake, BAD, "12,00")
    assert run(lake, [date.fromisoformat(BAD)]) is None
    assert failed_days(lake, SILVER) == failed_days(lake, GOLD) == []
    assert revenue(lake, BAD) == [(Decimal(12),)]


@pytest.mark.parametrize(("environment", "suffix"), [("dev", "_dev"), ("qa", "_qa"), ("prd", "")])
def test_assets_jobs_and_groups_follow_the_naming_convention(
    lake, monkeypatch, environment, suffix
):
    monkeypatch.setenv("LAVORO_ENV", environment)
    lake.configure(environments={environment: {"warehouse": "duckdb"}})
    definitions = assemble(lake.open().catalog)
    dg.Definitions.validate_loadable(definitions)
    specs = {spec.key: spec for spec in definitions.resolve_all_asset_specs()}
    silver, gold = specs[SILVER], specs[GOLD]
    assert {"exemplo_arquivo", "fato_vendas_diarias"} <= {job.name for job in definitions.jobs}
    assert (silver.group_name, gold.group_name) == (
        "exemplo_arquivo_silver",
        "fato_vendas_diarias_gold",
    )
    assert silver.metadata["dagster/table_name"] == f"silver_operacoes{suffix}.{ORDERS}"
    assert [dependency.asset_key for dependency in gold.deps] == [SILVER]
    for spec in (specs[key_of(table)] for table in lake.open().catalog.tables):
        assert isinstance(spec.partitions_def, dg.DailyPartitionsDefinition)
        assert spec.description
        assert spec.freshness_policy
        columns = spec.metadata["dagster/column_schema"].columns
        assert {bool(column.description) for column in columns} == {True}
