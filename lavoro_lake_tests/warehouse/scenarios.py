"""Lakes that, between them, send every template under sql/ to the warehouse.

When test_statements.py names a template that none reaches, add a function here, marked
`@scenario`. It is given an empty lake folder, and may do whatever a user would.
"""

import shutil
from datetime import date, timedelta
from unittest.mock import patch

import time_machine
import yaml

from lavoro_lake.catalog.templates import SHIPPED
from lavoro_lake.demo import invention
from lavoro_lake.demo.fiscal import ecd_of
from lavoro_lake.demo.hpro import HPRO_SETTINGS, write_hpro
from lavoro_lake.demo.protheus import write_protheus
from lavoro_lake.demo.sap import write_sap
from lavoro_lake.demo.sapb1 import write_sapb1
from lavoro_lake.lake import Run
from lavoro_lake.model.days import now, start_of
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.monitoring.alerts.run_failures import unrecorded_failure
from lavoro_lake.monitoring.alerts.watch import watch
from lavoro_lake.monitoring.health.facts import gather
from lavoro_lake.operations.month_close.command import close_month
from lavoro_lake.pipeline.guards.check import judge_settings
from lavoro_lake.pipeline.transform import staging
from lavoro_lake.records.ctl import differences
from lavoro_lake.status.lake_status import read_status
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse
from lavoro_lake_tests.catalog import test_extension_fields, test_extensions
from lavoro_lake_tests.lakes import CASES, ORDERS
from lavoro_lake_tests.notes import NoteLake
from lavoro_lake_tests.operations import sales
from lavoro_lake_tests.operations.plan.changes import apply
from lavoro_lake_tests.operations.tie_out import books
from lavoro_lake_tests.pipeline import test_future_rows as future_rows
from lavoro_lake_tests.pipeline.mini_erp import drop, mini
from lavoro_lake_tests.status import test_windows as windows
from lavoro_lake_tests.upgrades import shop
from lavoro_lake_tests.upgrades.before_doubts import ARCHIVE
from lavoro_lake_tests.upgrades.contents import lose_all_but_bronze, rebuilt
from lavoro_lake_tests.upgrades.kept_lake import unpack

SCENARIOS = []
DAYS = [date(2026, 3, 2), date(2026, 3, 3)]


def scenario(function):
    SCENARIOS.append(function)
    return function


def small_business(name):
    # ZetaSQL evaluates a few thousand rows a second.
    with patch.object(invention, "_INVOICES_A_DAY", 8):
        return invention.invent(name, DAYS)


@scenario
def every_table_of_one_company_on_each_system(lake):
    lake.drop_orders("marco.csv", *(f"P-{day};{day};SP;Bebidas;12,90;3;pago" for day in DAYS))
    write_protheus(lake.path / "protheus.db", small_business("desempar"), "010")
    write_sap(lake.path / "sap.db", small_business("lavoro"), "100")
    write_sapb1(lake.path / "sapb1.db", small_business("nova"))
    write_hpro(lake.path / "entrada", small_business("citrus"), DAYS)
    companies = {
        "exemplo": {"system": "arquivo"},
        "desempar": {"system": "protheus", "url": "sqlite:///protheus.db", "table_suffix": "010"},
        "lavoro": {"system": "sap", "url": "sqlite:///sap.db", "client": "100"},
        "nova": {"system": "sapb1", "url": "sqlite:///sapb1.db"},
        "citrus": yaml.safe_load(HPRO_SETTINGS),
    }
    lake.configure(str(DAYS[0]), companies=companies)
    lake.load([str(table) for table in lake.open().catalog.tables], *DAYS)
    # A lake from before the baseline was kept has its ids read.
    shutil.rmtree(lake.path / "bronze/bronze_ctl_dev")
    assert not judge_settings(Run(lake.open(), "test")).stops


@scenario
def a_company_that_is_known_by_its_ecd(lake):
    lake.configure("2026-01-30", companies={"sertao": {"system": "ecd"}})
    lake.write(
        "entrada/sertao_ecd_escrituracao/a.txt", (CASES / "ecd/ecd-2026-01.txt").read_bytes()
    )
    lake.load("fato_balancete", "2026-01-30", "2026-01-31")


@scenario
def a_custom_field_with_a_rule_and_a_filter(lake):
    test_extensions.extended_orders(lake).load("fato_vendas_diarias", "2026-01-01")


@scenario
def a_field_that_bronze_had_stored_as_text(lake):
    test_extension_fields.orders_loaded_before_their_extension(lake).load(ORDERS, "2026-01-01")


@scenario
def a_month_of_notes(lake):
    notes = NoteLake(lake.path)
    notes.drop_month()
    notes.load("fato_faturamento", "2026-01-05", "2026-01-12")


@scenario
def a_key_that_moves_to_another_day(lake):
    lake.drop_orders("a.csv", "P-1;2026-01-05;SP;Bebidas;10,00;1;pago")
    lake.load(ORDERS, "2026-01-05")
    lake.drop_orders("b.csv", "P-1;2026-01-06;SP;Bebidas;20,00;1;pago")
    lake.load(ORDERS, "2026-01-06")


@scenario
def a_file_sent_again_without_one_of_its_days(lake):
    for day in DAYS:
        lake.drop_orders("a.csv", f"P-{day};{day};SP;Bebidas;10,00;1;pago")
        lake.run(ORDERS, day)
    assert lake.call("release", ORDERS, DAYS[0], "--reason", "Era um teste.").returncode == 0


@scenario
def a_day_that_is_rewritten_and_put_back(lake):
    for price in (10, 11, 10):
        lake.drop_orders(
            "a.csv", *(f"P-{n};{DAYS[0]};SP;Bebidas;{price};1;pago" for n in range(20))
        )
        lake.load(ORDERS, DAYS[0])


@scenario
def rejected_rows_and_the_commands_that_read_a_lake(lake):
    lake.write(f"entrada/{ORDERS}/pedidos.csv", (CASES / "orders/pedidos.csv").read_bytes())
    lake.load("fato_vendas_diarias", "2026-01-03", "2026-01-05")
    export = ("export", "fato_vendas_diarias", "--out", lake.path / "gold.xlsx")
    read = ("sql", "SELECT uf FROM `gold_operacoes_dev`.`fato_vendas_diarias`")
    for command in [("lint",), ("profile", ORDERS), ("status",), ("ls",), read, export]:
        assert lake.call(*command).returncode in (0, 1)
    for rows in ("valid", "rejected", "filtered", "warnings"):
        assert lake.call("preview", ORDERS, "2026-01-03", "--rows", rows).returncode == 0
    opened = lake.open()
    with opened.warehouse.reader() as session:
        opened.control.count(session)  # As the sensor does.
        # The query that a failed check offers its reader.
        session.rows(
            opened.control.sql("quality/rows/listing", execution_id="1", day=DAYS[0], rule="regra")
        )


@scenario
def a_users_table_with_a_python_check_a_link_and_a_balance(lake):
    lake.write(
        "tables/conferidos.py",
        """
        from datetime import date
        from decimal import Decimal

        from lavoro_lake.declare import *

        class Conferido(DataFrameModel):
            pedido_id: str = column("Pedido.")
            empresa: str = column("Empresa.")
            data_pedido: date = column("Dia.")
            receita: Decimal = money("Receita.")

            @check("pedido_id")
            def tem_prefixo(cls, values):
                return values.str.contains("P-")

        CONFERIDOS = DoubleEntry(
            name="fato_conferidos",
            description="Pedidos conferidos.",
            contract=Conferido,
            key="pedido_id",
            day="data_pedido",
            links=[Link("pedido_id", "pedidos", layer="silver")],
            balances=[Balance("fecha", "receita", "ABS(receita)", "Nada é negativo.")],
        )
        """,
    )
    lake.write(
        "sql/gold/fato_conferidos.sql",
        "SELECT pedido_id, 'EXEMPLO' AS empresa, data_pedido, receita FROM {{ silver('pedidos') }}",
    )
    lake.drop_orders("a.csv", "P-1;2026-01-05;SP;Bebidas;10,00;1;pago")
    lake.load("fato_conferidos", "2026-01-05")


@scenario
def an_alert_about_a_day_with_no_file(lake):
    lake.run(ORDERS, "2026-01-05")
    assert watch(lake.open()).changes
    assert not unrecorded_failure(lake.open(), "test")


@scenario
def a_late_row_that_reconciliation_finds(lake):
    lake.drop_orders("a.csv", "P-1;2026-01-05;SP;Bebidas;10,00;1;pago")
    lake.load(f"bronze.{ORDERS}", "2026-01-05")
    lake.drop_orders("b.csv", "P-2;2026-01-05;SP;Bebidas;20,00;1;pago")
    assert "FALTAM" in lake.call("reconcile", ORDERS, "--from", "2026-01-05").stdout
    opened, since = lake.open(), start_of(DAYS[0], "UTC")
    with opened.warehouse.reader() as session:
        assert differences.count(opened.control, session) == 1
        status = read_status(opened, session, ignoring=[DoubtCode.DIFFERS], most_rows=9)
        assert not any(map(status.untrusted, opened.catalog.tables))
        assert differences.read_checks(opened.control, session, since)
        assert differences.defer_differences(opened.control, session, since=since, open_only=True)()
    lose_all_but_bronze(lake)
    assert rebuilt(lake) == []


@scenario
def the_status_of_a_lake_that_nothing_has_upgraded(lake):
    assert (
        unpack(ARCHIVE, lake.path)
        .status()
        .untrusted(TableId(Layer.GOLD, "operacoes", "fato_faturamento"))
    )


@scenario
def a_view_of_a_plan_against_facts(lake):
    future_rows.a_plan_whose_day_ends_without_its_facts(lake)
    assert lake.status().untrusted(TableId(Layer.GOLD, "operacoes", "visao_desvio"))


@scenario
def the_health_page_and_retention(lake):
    lake.configure("2026-01-03", objectives={"cost": {"monthly_hours": 1}})
    lake.write(f"entrada/{ORDERS}/pedidos.csv", (CASES / "orders/pedidos.csv").read_bytes())
    for _ in range(2):
        lake.load(ORDERS, "2026-01-03")
    with time_machine.travel(timedelta(100)):
        assert lake.call("retain").returncode == 0
    lake.load(ORDERS, "2026-01-03")  # Plans from the checkpoint that `retain` wrote.
    opened = lake.open()
    gather(opened, now(), 30)
    with opened.warehouse.reader() as session:
        priced = {"warehouse_kind": "bigquery", "settings": opened.settings}
        session.rows(opened.control.sql("records/ctl/custos", home=priced))


@scenario
def a_month_that_is_closed_and_then_changes(lake):
    mini(lake)
    lake.configure("2026-01-31", companies={"a": {"system": "mini", "first_day": "2026-01-31"}})
    drop(lake, "31;1;ANA;100")
    lake.load("fato_faturamento", "2026-01-31")
    close_month(Run(lake.open(), "test"), "2026-01", None)
    drop(lake, "31;1;ANA;93")
    lake.load("fato_faturamento", "2026-01-31")


@scenario
def a_change_of_logic_that_is_planned_and_applied(lake):
    lake.drop_orders("a.csv", *(f"P-{day};{day};SP;Bebidas;10,00;1;pago" for day in DAYS))
    lake.load("fato_vendas_diarias", *DAYS)
    template = (SHIPPED / "gold/fato_vendas_diarias.sql").read_text(encoding="utf-8")
    lake.write("sql/gold/fato_vendas_diarias.sql", template.replace("  uf,", "  'PR' AS uf,"))
    with patch.object(DuckDBWarehouse, "kind", "bigquery"):
        assert "BigQuery will scan" in lake.call("plan").stdout
    assert apply(lake)


@scenario
def a_correction_that_is_explained_and_taken_back(lake):
    sales.new_lake(lake.path)
    shop.send(lake, "a", "01-30", "V1;ANA;CASTRO;10", "V2;RUI;TESTE;20")
    sales.run(lake)
    before = now().isoformat()
    shop.send(lake, "a", "01-30", "V1;ANA;CASTRO;11", "V2;RUI;TESTE;20")
    sales.run(lake)
    for command in [
        ("sql", f"SELECT * FROM {shop.GOLD}.visao_vendas", "--as-of", before),
        ("explain", "fato_vendas", shop.FIRST, "--key", "V1"),
        ("explain", "fato_vendas", shop.FIRST, "--key", "V2"),
    ]:
        assert lake.call(*command).returncode == 0
    sales.edit_declarations(lake, '    cidade: str = column("Cidade.")\n', "")
    sales.edit_declarations(lake, "CLIENTES = Dimension(", "dict(")
    sales.restore(lake, accept_changes=True)


@scenario
def a_view_and_a_close_that_leave_out_the_time_of_extraction(lake):
    shop.open_shops(lake, "a")
    query = "SELECT * EXCEPT (extraction_timestamp) FROM {{ gold('fato_vendas') }}"
    lake.write("sql/gold/visao_vendas.sql", query)
    lake.write("sql/gold/fato_fechadas.sql", query)
    shop.send(lake, "a", "01-30", "V1;Ana;Lins;10")
    lake.load("fato_vendas", shop.FIRST, "2026-01-31")
    shop.close_january(lake)


@scenario
def tables_that_read_other_days(lake):
    windows.opened(lake.path)
    with patch.object(staging, "_MOST_DAYS", 1):
        lake.load(windows.TABLES, *windows.DAYS[:2])


@scenario
def a_warehouse_that_is_lost_while_silver_is_behind(lake):
    def send(price):
        lake.drop_orders("a.csv", *[f"P-1;2026-01-05;SP;Bebidas;{price};1;pago"] * 2)

    send(10)
    lake.load(ORDERS, "2026-01-05")
    next((lake.path / "bronze/bronze_operacoes_dev/_commits").rglob("*.json")).unlink()
    earlier = set((lake.path / "bronze").rglob("*.parquet"))
    send(20)
    lake.load(f"bronze.{ORDERS}", "2026-01-05")
    for file in set((lake.path / "bronze").rglob("*.parquet")) - earlier:
        file.unlink()
    lose_all_but_bronze(lake)
    (fault,) = rebuilt(lake)[:1]
    assert "missing or damaged" in fault


@scenario
def every_tie_out_with_a_difference_that_is_accepted(lake):
    accounts = {f"{name}_accounts": ["31"] for name in ("revenue", "net_revenue", "inventory")}
    witnesses = {"nfe": True, "ecd": True, "erp_balances": True, "ecd_accounts": {7: 110101}}
    books.configure(lake, **witnesses, **accounts)
    write_protheus(lake.path / "erp.db", books.AGRO, "010")
    lake.database("erp", books.BALANCES)
    books.drop_note(lake, books.note(1))
    ecd_of(books.AGRO, books.FIRST, books.LAST).write(lake.path / books.ECD)
    day = books.AGRO.invoices[0].day
    with time_machine.travel(f"{day + timedelta(1)} 12:00+00:00"):
        lake.load(["fato_faturamento", "fato_balancete", "fato_estoque"], books.FIRST, day)
        assert lake.call("tie-out", "--from", books.FIRST, "--to", day).returncode == 1
        assert {row[0] for row in books.differences(lake)} == {"nfe", "receita", "estoque"}
        books.accept(lake, day.day)
