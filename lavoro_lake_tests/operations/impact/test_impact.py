"""`lavoro impact`, and what the UI says of lineage, owners and dashboards."""

import shlex
from datetime import UTC, datetime
from decimal import Decimal

import dagster as dg
import pytest
import time_machine

from lavoro_lake.catalog.dashboards import dashboards_downstream
from lavoro_lake.catalog.lineage import cache
from lavoro_lake.catalog.lineage.columns import lineage_of
from lavoro_lake.model.errors import UsageError
from lavoro_lake.operations.lint.shipped import shipped_catalog
from lavoro_lake.orchestration.assets import dashboards
from lavoro_lake.orchestration.assets.specs import asset_spec, partitions_of
from lavoro_lake_tests.lakes import EARLIER_TEMPLATES, ORDERS, LakeFolder

BRONZE, SILVER = f"bronze_operacoes.{ORDERS}", f"silver_operacoes.{ORDERS}"
DAILY, RUNNING = "gold_operacoes.fato_vendas_diarias", "gold_operacoes.fato_acumulado"
DECLARATION = """
    from datetime import date
    from decimal import Decimal
    from lavoro_lake.declare import DataFrameModel, Gold, column, money

    class Acumulado(DataFrameModel):
        data: date = column("O dia.")
        saldo: Decimal = money("A receita até o dia.")
        pedidos: int = column("Os pedidos até o dia.")
        comissao: Decimal = money("A comissão.", hidden=True)

    ACUMULADO = Gold(
        name="fato_acumulado", description="Acumulado.", contract=Acumulado, key="data", day="data",
        owners=["bia@lavoro.test"],
    )
"""
TEMPLATE = """
    -- It's a running balance.
    WITH dias AS (
      SELECT data_pedido AS data, SUM(receita) AS receita, SUM(quantidade_pedidos) AS pedidos
      FROM {{ gold('fato_vendas_diarias', history=true) }}
      GROUP BY 1
    ),
    saldos AS (
      SELECT data, SUM(receita) OVER (ORDER BY data) AS saldo,
        SUM(pedidos) OVER (ORDER BY data) AS pedidos
      FROM dias
    )
    SELECT *, saldo / 100 AS comissao FROM saldos WHERE data IN {{ days }}
"""
DASHBOARDS = {
    "receita": {
        "reads": ["fato_acumulado.saldo"],
        "owner": "ana@lavoro.test",
        "link": "https://bi.lavoro.test/receita",
        "tool": "Power BI",
    },
    "contagem": {"reads": "fato_vendas_diarias.quantidade_pedidos", "owner": "comercial"},
}
OWNERS = {"default": "dados", "companies": {"exemplo": ["caio@lavoro.test", "filial"]}}


def configured(path, **settings):
    lake = LakeFolder(path).configure(**{"dashboards": DASHBOARDS, "owners": OWNERS, **settings})
    lake.write("tables/acumulado.py", DECLARATION)
    lake.write("sql/gold/fato_acumulado.sql", TEMPLATE)
    return lake


@pytest.fixture(scope="module", autouse=True)
def _it_is_the_fifth():
    with time_machine.travel(datetime(2026, 1, 5, 15, tzinfo=UTC)):
        yield


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return configured(tmp_path_factory.mktemp("impact"))


@pytest.fixture(scope="module")
def catalog(lake):
    return lake.open().catalog


def impact(lake, *arguments):
    """Give {table: (days, columns)}, the dashboards' names and the commands."""
    done = lake.call("impact", *arguments)
    assert done.returncode == 0, done.stderr
    tables, boards, commands = (part.splitlines()[1:] for part in done.stdout.split("\n\n"))
    found = {
        line.split()[0]: (line.split("  ")[2], tables[n + 1].strip().split(":")[0])
        for n, line in enumerate(tables)
        if line[2] != " "
    }
    return found, [line.split()[0] for line in boards if line[2] != " "], commands


def spec(catalog, name):
    return asset_spec(catalog, catalog.named(name)[0], partitions_of(catalog.home.settings))


def test_a_column_reaches_only_what_is_made_from_it_and_a_balance_every_later_day(lake):
    tables, boards, _ = impact(lake, f"bronze.{ORDERS}.preco_unitario", "2026-01-02")

    assert tables == {
        BRONZE: ("2026-01-02", "preco_unitario"),
        SILVER: ("2026-01-02", "preco_unitario, receita"),
        DAILY: ("2026-01-02", "receita"),
        RUNNING: ("2026-01-02 to 2026-01-04", "saldo, 1 hidden"),
    }
    assert boards == ["receita"]


def test_a_column_that_groups_rows_affects_every_column(lake):
    tables, boards, _ = impact(lake, f"{ORDERS}.UF")

    every_day = "2026-01-01 to 2026-01-04"
    assert tables == {
        SILVER: (every_day, "uf"),
        DAILY: (every_day, "every column"),
        RUNNING: (every_day, "every column"),
    }
    assert boards == ["contagem", "receita"]


def test_the_column_that_dates_a_sources_rows_affects_them_all_unread(lake):
    tables, _, _ = impact(lake, f"bronze.{ORDERS}.data_pedido")

    assert tables[BRONZE][1] == tables[SILVER][1] == "every column"


def test_a_column_that_nothing_reads_stops_there(lake):
    tables, boards, _ = impact(lake, f"{ORDERS}.status")

    assert list(tables) == [SILVER]
    assert boards == ["none"]


@pytest.mark.slow
def test_the_commands_given_mend_every_affected_day(tmp_path):
    lake = configured(tmp_path)
    lines = [f"P-{n};2026-01-0{n};SP;Bebidas;10.00;1;PAGO" for n in (1, 2, 3, 4)]
    lake.drop_orders("pedidos.csv", *lines)
    lake.load("fato_acumulado", "2026-01-01", "2026-01-04")
    lake.drop_orders("pedidos.csv", lines[0], lines[1].replace("10.00", "15.00"), *lines[2:])

    *_, commands = impact(lake, f"{BRONZE}.preco_unitario", "2026-01-02")

    assert commands == [
        f"  lavoro run {BRONZE} {SILVER} {DAILY} --from 2026-01-02 --only",
        f"  lavoro run {RUNNING} --from 2026-01-02 --to 2026-01-04 --only",
    ]
    for command in commands:
        assert lake.call(*shlex.split(command)[1:]).returncode == 0
    balances = lake.sql("SELECT saldo FROM gold_operacoes_dev.fato_acumulado ORDER BY data")
    assert balances == [(Decimal(n),) for n in (10, 25, 35, 45)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fato_venda"], "no table or job 'fato_venda'. Try: fato_vendas_diarias"),
        (["gold.fato_venda"], "no table or job 'gold.fato_venda'"),
        (["fato_acumulado.salto"], "has no column 'salto'. Try: saldo"),
        (["fato_acumulado", "ontem"], "is not a day"),
    ],
)
def test_a_mistake_is_explained(lake, arguments, message):
    done = lake.call("impact", *arguments)

    assert done.returncode == 2
    assert message in done.stderr


def test_sql_that_cannot_be_followed_affects_everything_and_still_loads_in_the_ui(tmp_path):
    lake = configured(tmp_path)
    lake.write("sql/gold/fato_acumulado.sql", "SELECT ( FROM {{ gold('fato_vendas_diarias') }}")

    done = lake.call("impact", "fato_vendas_diarias.uf")

    assert "every column: its SQL could not be followed: Syntax error" in done.stdout
    assert "Not known" in spec(lake.open().catalog, "fato_acumulado").metadata["column lineage"]


def test_an_asset_carries_its_lineage_without_hidden_columns(catalog):
    metadata = spec(catalog, "fato_acumulado").metadata
    lineage = metadata["dagster/column_lineage"]

    assert "comissao" not in [column.name for column in metadata["dagster/column_schema"].columns]
    daily = dg.AssetKey(["gold", "operacoes", "fato_vendas_diarias"])
    assert {
        column: {(dep.asset_key, dep.column_name) for dep in deps}
        for column, deps in lineage.deps_by_column.items()
    } == {
        "data": {(daily, "data_pedido")},
        "saldo": {(daily, "data_pedido"), (daily, "receita")},
        "pedidos": {(daily, "data_pedido"), (daily, "quantidade_pedidos")},
    }


def test_an_asset_carries_its_owners_kinds_and_sql(catalog):
    silver = spec(catalog, SILVER)

    assert silver.owners == ["caio@lavoro.test", "team:filial"]
    assert spec(catalog, RUNNING).owners == ["bia@lavoro.test"]
    assert spec(catalog, DAILY).owners == ["team:dados"]
    assert (silver.kinds, spec(catalog, DAILY).kinds) == ({"silver"}, {"gold", "duckdb"})
    assert f"FROM bronze_operacoes_dev.{ORDERS}" in silver.description


def test_a_dashboard_is_an_asset_downstream_of_what_it_reads(catalog):
    board = dashboards.definitions(catalog).resolve_all_asset_specs()
    board = next(each for each in board if each.key.path == ["dashboards", "receita"])

    assert [dep.asset_key.path[-1] for dep in board.deps] == ["fato_acumulado"]
    assert list(board.owners) == ["ana@lavoro.test"]
    assert board.kinds == {"dashboard", "powerbi"}
    assert board.metadata["link"].url == "https://bi.lavoro.test/receita"
    names = {
        name: [each.name for each in dashboards_downstream(catalog, catalog.named(name)[0])]
        for name in (BRONZE, RUNNING)
    }
    assert {name: sorted(found) for name, found in names.items()} == {
        BRONZE: ["contagem", "receita"],
        RUNNING: ["receita"],
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dashboards": {"x": {"reads": "fato_acumulado.salto"}}}, "dashboards.x.reads: "),
        ({"dashboards": {"x": {"reads": "a", "link": "bi.test"}}}, "starts with https://"),
        ({"owners": {"default": "ana@"}}, "one e-mail address or the name of a team"),
        ({"owners": {"companies": {"exemplos": "dados"}}}, "owners.companies names exemplos"),
    ],
)
def test_a_mistake_in_owners_or_dashboards_is_refused(tmp_path, settings, message):
    with pytest.raises(UsageError, match=message):
        dashboards.definitions(configured(tmp_path, **settings).open().catalog)


def test_a_kept_trace_gives_way_to_an_edit_and_survives_damage(tmp_path, monkeypatch):
    lake = configured(tmp_path)

    def origins():
        catalog = lake.open().catalog
        return {o.column for o in lineage_of(catalog, catalog.named(RUNNING)[0]).columns["saldo"]}

    assert origins() == {"data_pedido", "receita"}
    with monkeypatch.context() as patched:
        patched.setattr(cache, "_traced", None)  # Nothing is parsed a second time.
        assert origins() == {"data_pedido", "receita"}
    for file in (lake.path / "cache/lineage").iterdir():
        file.write_text("[1")
    assert origins() == {"data_pedido", "receita"}
    lake.write("sql/gold/fato_acumulado.sql", TEMPLATE.replace("SUM(receita) AS", "COUNT(uf) AS"))
    assert origins() == {"data_pedido", "uf"}


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    return shipped_catalog(tmp_path_factory.mktemp("shipped"))


def test_every_template_is_followed_and_every_amount_has_an_origin(shipped):
    built = [table for table in shipped.tables.values() if table.id.layer != "bronze"]
    found = {table: lineage_of(shipped, table) for table in built}

    assert not {table: each.doubt for table, each in found.items() if each.doubt}
    amounts = [table for table in built if table.declaration.amount]
    assert "fato_faturamento" in {table.id.name for table in amounts}
    assert [t for t in amounts if not found[t].columns[t.declaration.amount]] == []


def test_the_shipped_billing_amount_is_followed_through_every_step(shipped):
    table = next(t for t in shipped.tables.values() if "protheus_faturamento" in t.id.name)
    amount = {origin.column for origin in lineage_of(shipped, table).columns["valor_total"]}
    freight = ["VALFRE", "SEGURO", "DESPESA"]
    charged = ["TOTAL", "VALBRUT", "VALIPI", "ICMSRET", *freight]
    # The amount is zero on a row that brings only its taxes, so what decides that is behind it too.
    taxes = ["VALICM", "VALIMP5", "VALIMP6", "DESCICM", "BASEICM", "BASIMP5", "BASIMP6"]
    of_both = ["TOTAL", "TIPO", "TES", "CF", *freight, *taxes]
    assert amount == {
        *(f"D2_{name}" for name in (*of_both, *charged)),
        *(f"D1_{name}" for name in (*of_both, "VALDESC", "QUANT")),
        *(f"ORIGINAL_{name}" for name in (*charged, "QUANT", "CF")),
        *("D_E_L_E_T_", "F4_DUPLIC", "F4_AGREG"),
    }


def test_protheus_is_followed_through_its_union_and_macros(tmp_path):
    """The earlier template is short enough to know by hand every column behind its amount."""
    name, company = "protheus_faturamento.sql", {"system": "protheus", "url": "sqlite://"}
    lake = LakeFolder(tmp_path).configure(companies={"d": company})
    lake.write(f"sql/silver/{name}", (EARLIER_TEMPLATES / "silver" / name).read_bytes())
    catalog = lake.open().catalog
    (table,) = catalog.named("d_protheus_faturamento")
    lineage = lineage_of(catalog, table)

    amount = {origin.column for origin in lineage.columns["valor_total"]}
    assert amount == {"D2_TOTAL", "D1_TOTAL", "D1_VALDESC"}
    rows = {origin.column for origin in lineage.rows}
    assert {"D_E_L_E_T_", "F4_DUPLIC", "D2_TES"} <= rows
    assert not rows & amount
    assert spec(catalog, str(table.id)).tags["sistema"] == "protheus"


def test_a_customer_name_reaches_the_view_through_the_dimension(tmp_path):
    company = {"system": "protheus", "url": "sqlite://", "table_suffix": "010"}
    lake = LakeFolder(tmp_path).configure(companies={"d": company})

    tables, *_ = impact(lake, "d_protheus_sa1010.A1_NOME", "2026-01-02")

    assert tables["gold_cdp.dim_clientes"] == ("2026-01-02", "nome")
    view = tables["gold_operacoes.visao_faturamento"]
    assert view == ("2026-01-01 to 2026-01-04", "cliente")
    assert "gold_operacoes.fato_faturamento" not in tables
