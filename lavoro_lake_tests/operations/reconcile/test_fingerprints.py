"""What a fingerprint notices and what it lets pass, in SQLite and in PostgreSQL."""

import random
from datetime import date
from decimal import Decimal

import pytest
import time_machine

from lavoro_lake.model.days import span
from lavoro_lake.operations.reconcile.sources import reconcile, record
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.postgres import Postgres

DAYS = span(date(2026, 1, 1), date(2026, 1, 3))
LONG_AFTER, SOON_AFTER = "2026-03-01 12:00-03:00", "2026-01-05 12:00-03:00"
DECLARATIONS = """
    from datetime import date, datetime
    from decimal import Decimal

    from lavoro_lake.declare import *

    VENDAS = SourceTable(
        system="loja", name="vendas", table="vendas", description="Vendas.",
        columns={
            "numero": int, "dia": {day}, "filial": str, "cliente": str, "estado": str,
            "valor": Decimal, "cambio": Decimal, "carimbo": datetime,
        },
        optional=["carimbo"], day="dia", amount="valor", branch="filial", change_mark="carimbo",
        opening=True,
    )

    class Venda(DataFrameModel):
        numero: int = column("Número.")
        data_venda: date = column("Dia.")
        valor: Decimal = money("Valor.")

    SILVER = Silver(
        system="loja", name="vendas", description="Vendas.", contract=Venda,
        key="numero", day="data_venda", amount="valor",
    )
"""
TEMPLATE = """
    WITH vendas AS (SELECT *, {{ text('estado') }} AS situacao FROM {{ bronze('vendas') }})
    SELECT numero, brz_day AS data_venda, valor, {{ origin() }},
      IF(situacao = 'CANCELADA', 'CANCELADA', NULL) AS motivo_filtro
    FROM vendas
"""
ROWS = """INSERT INTO vendas (numero, dia, filial, cliente, estado, valor, cambio) VALUES
    (1, '2019-05-05', '01', 'A', 'OK', 10.10, 5.1234), (2, '2026-01-02', '01', 'A', 'OK', 0.1, 1),
    (3, '2026-01-02', '01', 'B', 'OK', 0.2, 1), (4, '2026-01-02', '02', 'B', 'ok ', 70, 1),
    (5, '2026-01-03', NULL, NULL, NULL, NULL, NULL), (6, NULL, '01', 'A', 'OK', 1, 1);"""


class Shop:
    def __init__(self, path, server=None, day="DATE", money="FLOAT", more="", rows=ROWS):
        self.folder = LakeFolder(path)
        self.server = server and Postgres(server)
        self.sql(
            f"CREATE TABLE vendas (numero INTEGER, dia {day}, filial CHAR(4), cliente TEXT, "
            f"estado TEXT, valor {money}, cambio FLOAT {more}); {rows}"
        )
        url = self.server.url if server else "sqlite:///erp.db"
        self.folder.configure(chunk_days=2, companies={"a": {"system": "loja", "url": url}})
        declared = "datetime" if "TIMESTAMP" in day else "date"
        self.folder.write("tables/loja.py", DECLARATIONS.replace("{day}", declared))
        self.folder.write("sql/silver/loja_vendas.sql", TEMPLATE)
        with time_machine.travel("2026-01-04 06:00-03:00"):
            self.folder.load("bronze.a_loja_vendas", DAYS[0], DAYS[-1])
        self.lake = self.folder.open()
        self.sql("CREATE TABLE original AS SELECT * FROM vendas")

    def sql(self, script):
        return self.server.sql(script) if self.server else self.folder.database("erp", script)

    def differences(self, change="SELECT 1", at=LONG_AFTER):
        self.sql(change)
        with time_machine.travel(at):
            (table,) = self.lake.catalog.named("bronze.a_loja_vendas")
            (outcome,) = reconcile(self.lake, {table: DAYS})
        self.sql("DELETE FROM vendas; INSERT INTO vendas SELECT * FROM original")
        assert not outcome.faults
        assert set(outcome.reload) == {each.day for each in outcome.differences}
        return outcome.differences


def told(differences):
    return [
        (
            d.day.day,
            d.branch,
            d.source.rows - d.lake.rows,
            float(d.source.amount - d.lake.amount),
            d.changed.rows,
            " ".join(d.columns),
        )
        for d in differences
    ]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request):
    return request.getfixturevalue("postgresql") if request.param == "postgresql" else None


@pytest.fixture(scope="module")
def shop(server, tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"), server)


@pytest.mark.parametrize("at", [LONG_AFTER, SOON_AFTER], ids=["aggregates", "rows"])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("SELECT 1", []),
        ("UPDATE vendas SET valor = 70.01 WHERE numero = 4", [(2, "02", 0, 0.01, 1, "valor")]),
        ("UPDATE vendas SET estado = 'CANCELADA' WHERE numero = 3", [(2, "01", 0, 0, 1, "estado")]),
        ("UPDATE vendas SET cliente = ' ' WHERE numero = 4", [(2, "02", 0, 0, 1, "cliente")]),
        ("UPDATE vendas SET numero = 9 WHERE numero = 4", [(2, "02", 0, 0, 1, "numero")]),
        ("DELETE FROM vendas WHERE numero = 5", [(3, "", -1, 0, 0, "")]),
        (
            "UPDATE vendas SET dia = '2026-01-03' WHERE numero = 4",
            [(2, "02", -1, -70, 0, ""), (3, "02", 1, 70, 0, "")],
        ),
        # The opening day takes every earlier row, and a rate counts to its last place.
        ("UPDATE vendas SET cambio = 5.1235 WHERE numero = 1", [(1, "01", 0, 0, 1, "cambio")]),
        ("UPDATE vendas SET dia = '2019-05-05' WHERE numero = 6", [(1, "01", 1, 1, 0, "")]),
    ],
)
def test_each_kind_of_change_is_found_on_its_day_and_branch(shop, change, expected, at):
    assert told(shop.differences(change, at)) == expected


def test_an_edit_that_no_total_shows_is_found_on_recent_days_only(shop):
    swap = "UPDATE vendas SET valor = 0.3 - valor, cliente = 'C' WHERE numero IN (2, 3)"
    assert told(shop.differences(swap, SOON_AFTER)) == [(2, "01", 0, 0, 2, "")]
    assert shop.differences(swap, LONG_AFTER) == []


def test_such_an_edit_once_found_is_not_cleared_by_totals_as_its_day_grows_old(tmp_path):
    shop = Shop(tmp_path)
    swap = "UPDATE vendas SET cliente = 'C' WHERE numero = 2"
    (table,) = shop.lake.catalog.named("bronze.a_loja_vendas")
    shop.sql(swap)
    with time_machine.travel(SOON_AFTER):
        record(shop.lake, reconcile(shop.lake, {table: DAYS}))

    assert told(shop.differences(swap, LONG_AFTER)) == [(2, "01", 0, 0, 1, "")]


def test_floats_added_in_any_order_agree_and_one_centavo_among_billions_does_not(server, tmp_path):
    rng = random.Random(4)
    values = ", ".join(
        f"({n}, '2026-01-02', '01', {Decimal(rng.randrange(10 ** rng.randint(1, 11))) / 100})"
        for n in range(5000)
    )
    rows = f"INSERT INTO vendas (numero, dia, filial, valor) VALUES {values}"
    shop = Shop(tmp_path, server, rows=rows)
    shuffle = "DELETE FROM vendas; INSERT INTO vendas SELECT * FROM original ORDER BY valor DESC"
    assert shop.differences(shuffle) == []
    (found,) = shop.differences("UPDATE vendas SET valor = valor + 0.01 WHERE numero = 7")
    assert found.lake.amount > 10**11
    assert found.source.amount - found.lake.amount == Decimal("0.01")


def test_a_mark_shows_any_edit_and_dates_it_unless_it_is_stamped_in_the_past(server, tmp_path):
    stamped = f"{ROWS} UPDATE vendas SET carimbo = '2026-01-02 10:00:00'"
    shop = Shop(tmp_path, server, more=", carimbo TIMESTAMP", rows=stamped)
    assert shop.differences() == []
    edit = "UPDATE vendas SET cliente = 'C', carimbo = '2026-02-10 08:30:00' WHERE numero = 3"
    (found,) = shop.differences(edit)
    assert [str(instant) for instant in found.arrival] == ["2026-02-10 11:30:00+00:00"] * 2

    late = "INSERT INTO vendas (numero, dia, carimbo) VALUES (7, '2026-01-02', '2026-01-02 07:00')"
    (found,) = shop.differences(late)
    assert [f"{instant:%m-%d %H}" for instant in found.arrival] == ["01-04 09", "03-01 15"]


@pytest.mark.parametrize("kind", ["TIMESTAMP", "TIMESTAMPTZ"])
def test_a_row_with_a_time_is_compared_on_its_day_in_the_lakes_zone(server, tmp_path, kind):
    offset = "-03:00" if kind == "TIMESTAMPTZ" else ""
    rows = (
        "INSERT INTO vendas (numero, dia, valor) VALUES "
        f"(1, '2026-01-02 23:59:59{offset}', 1), (2, '2026-01-03 00:00:00{offset}', 2)"
    )
    shop = Shop(tmp_path, server, day=kind, money="REAL", rows=rows)
    assert shop.differences() == shop.differences(at=SOON_AFTER) == []
    assert told(shop.differences("DELETE FROM vendas WHERE numero = 1")) == [(2, "", -1, -1, 0, "")]


def test_amounts_that_a_database_cannot_add_are_read_as_bronze_reads_them(server, tmp_path):
    rows = "INSERT INTO vendas (numero, dia, valor) VALUES (1, '2026-01-02', '5.50-'), "
    shop = Shop(tmp_path, server, money="TEXT", rows=f"{rows} (2, '2026-01-02', 'n/d')")
    assert shop.differences() == []
    change = "UPDATE vendas SET valor = '5.50' WHERE numero = 1"
    assert told(shop.differences(change)) == [(2, "", 0, 11, 1, "valor")]


def test_a_nan_does_not_hide_the_other_rows_of_its_day(postgresql, tmp_path):
    shop = Shop(tmp_path, postgresql, rows=f"{ROWS} UPDATE vendas SET valor='NaN' WHERE numero=2")
    assert shop.differences() == []
    change = "UPDATE vendas SET valor = 0.21 WHERE numero = 3"
    assert told(shop.differences(change)) == [(2, "01", 0, 0.01, 1, "valor")]
