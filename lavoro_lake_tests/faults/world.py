"""A small group invented from a seed, and the rows that each table must show for it.

Nothing here calls the product, so these are expected values in their own right.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from lavoro_lake_tests.lakes import ORDERS, ORDERS_HEADER

D28, D29, D30, D31 = (date(2026, 1, day) for day in (28, 29, 30, 31))
GOLD = ("fato_vendas_diarias", "fato_loja", "dim_loja_clientes")

_DECLARATIONS = """
    from datetime import date
    from decimal import Decimal

    from lavoro_lake.declare import (
        DataFrameModel, Dimension, Frozen, Gold, Silver, SourceTable, column, money,
    )

    class Venda(DataFrameModel):
        venda_id: int = column("Venda.")
        empresa: str = column("Empresa.")
        dia: date = column("Dia.")
        valor: Decimal = money("Valor.")

    class Cliente(DataFrameModel):
        codigo: int = column("Código.")
        empresa: str = column("Empresa.")
        nome: str = column("Nome.")
        data_referencia: date = column("Dia.")

    VENDAS = SourceTable(
        system="loja", name="vendas", table="vendas", description="Vendas.", day="dia",
        amount="valor", columns={"id": int, "dia": date, "valor": Decimal, "excluida": int},
    )
    CLIENTES = SourceTable(
        system="loja", name="clientes", table="clientes", description="Clientes.",
        columns={"codigo": int, "nome": str},
    )
    SALES = dict(description="Vendas.", contract=Venda, key="venda_id", day="dia", amount="valor")
    PEOPLE = dict(description="Clientes.", contract=Cliente, key="codigo")
    SILVER_VENDAS = Silver(system="loja", name="vendas", **SALES)
    SILVER_CLIENTES = Silver(system="loja", name="cadastro", day="data_referencia", **PEOPLE)
    FATO = Gold(name="fato_loja", driving=["vendas"], **SALES)
    FECHADO = Frozen(name="fato_loja_historico", driving=["fato_loja"], **SALES)
    DIM = Dimension(name="dim_loja_clientes", driving=["cadastro"], scd=2, **PEOPLE)
"""
_TEMPLATES = {
    "silver/loja_vendas": """
        SELECT id AS venda_id, {{ company.name | upper }} AS empresa, dia, valor,
          IF(excluida = 1, 'EXCLUIDA', NULL) AS motivo_filtro, {{ origin() }}
        FROM {{ bronze('vendas') }}""",
    "silver/loja_cadastro": """
        SELECT codigo, {{ company.name | upper }} AS empresa, nome, brz_day AS data_referencia,
          {{ origin() }}
        FROM {{ bronze('clientes') }}""",
    "gold/fato_loja": "SELECT * FROM {{ silver('vendas') }}",
    "gold/fato_loja_historico": "SELECT * FROM {{ gold('fato_loja') }}",
    "gold/dim_loja_clientes": "SELECT * FROM {{ silver('cadastro') }}",
}


class Shape(NamedTuple):
    """The columns of a table that the generator speaks for."""

    day: str | None  # A dimension has no days: all of it is old, or all of it is new.
    columns: tuple[str, ...]
    amount: str | None = None
    source: str | None = None  # The table whose rows it accounts for, one by one.


B_ORDERS, S_ORDERS = ("bronze", ORDERS), ("silver", ORDERS)
B_SALES, S_SALES = ("bronze", "nova_loja_vendas"), ("silver", "nova_loja_vendas")
B_PEOPLE, S_PEOPLE = ("bronze", "nova_loja_clientes"), ("silver", "nova_loja_cadastro")
G_ORDERS, G_SALES, G_PEOPLE = (("gold", name) for name in GOLD)
G_CLOSED = ("gold", "fato_loja_historico")
TABLES = {
    B_ORDERS: Shape("brz_day", ("pedido_id", "uf", "preco_unitario")),
    S_ORDERS: Shape("data_pedido", ("pedido_id", "receita"), "receita", B_ORDERS),
    G_ORDERS: Shape("data_pedido", ("uf", "quantidade_pedidos", "receita"), "receita"),
    B_SALES: Shape("brz_day", ("id", "valor"), "valor"),
    S_SALES: Shape("dia", ("venda_id", "valor"), "valor", B_SALES),
    G_SALES: Shape("dia", ("venda_id", "valor"), "valor", S_SALES),
    G_CLOSED: Shape("dia", ("venda_id", "valor"), "valor"),
    B_PEOPLE: Shape("brz_day", ("codigo", "nome")),
    S_PEOPLE: Shape("data_referencia", ("codigo", "nome"), source=B_PEOPLE),
    G_PEOPLE: Shape(None, ("codigo", "nome", "vigente_flag")),
}
# The table whose same day each one is built from. A closed month no longer follows its input.
INPUTS = {
    S_ORDERS: B_ORDERS,
    G_ORDERS: S_ORDERS,
    S_SALES: B_SALES,
    G_SALES: S_SALES,
    S_PEOPLE: B_PEOPLE,
    G_PEOPLE: S_PEOPLE,
}


class Order(NamedTuple):
    key: str
    day: date
    uf: str
    price: Decimal
    quantity: int


class Sale(NamedTuple):
    id: int
    day: date
    amount: Decimal
    deleted: int


@dataclass(frozen=True)
class World:
    """What the sources hold at one moment."""

    files: dict[str, list[Order]]
    sales: list[Sale]
    snapshots: dict[date, dict[int, str]]  # The customers, on each day that the lake saw them.
    widened: str | None = None  # The file that brings a column more.
    closed: bool = False

    def set_up(self, lake, erp=None, **settings):
        """Make the sources of this lake folder hold this world."""
        # A company's last snapshot is of its last day, whatever the date of the test.
        company = {"system": "loja", "first_day": D28, "last_day": max(self.snapshots)}
        companies = {"exemplo": {"system": "arquivo"}, "nova": company}
        company["url"] = erp.url if erp else "sqlite:///erp.db"
        lake.configure(D28, companies=companies, **settings)
        lake.write("tables/loja.py", _DECLARATIONS)
        for name, text in _TEMPLATES.items():
            lake.write(f"sql/{name}.sql", text)
        for name, orders in self.files.items():
            more = ";canal" * (name == self.widened)
            lines = [
                f"{o.key};{o.day};{o.uf};GRAOS;{o.price};{o.quantity};pago{more}" for o in orders
            ]
            lake.write(f"entrada/{ORDERS}/{name}", "\n".join([ORDERS_HEADER + more, *lines, ""]))
        if erp:
            erp.sql(self.erp_script())
        else:
            lake.database("erp", self.erp_script())

    def erp_script(self):
        sales = ", ".join(f"({s.id}, '{s.day}', {s.amount}, {s.deleted})" for s in self.sales)
        people = self.snapshots[max(self.snapshots)]
        return f"""
            BEGIN;
            CREATE TABLE IF NOT EXISTS vendas (id int, dia date, valor numeric(12,2), excluida int);
            CREATE TABLE IF NOT EXISTS clientes (codigo int, nome text);
            DELETE FROM vendas;
            DELETE FROM clientes;
            INSERT INTO vendas VALUES {sales};
            INSERT INTO clientes VALUES {", ".join(map(str, people.items()))};
            COMMIT;
        """

    def expected(self):
        """Give {table: {day: its rows, in order}}, in the columns of `TABLES`."""
        found = {table: defaultdict(list) for table in TABLES}
        orders = sorted((o for own in self.files.values() for o in own), key=lambda o: o.day)
        for order in orders:
            found[B_ORDERS][order.day].append((order.key, order.uf, order.price))
        groups = defaultdict(list)
        for order in {o.key: o for o in orders if o.uf != "XX"}.values():  # The later day wins.
            revenue = order.price * order.quantity
            found[S_ORDERS][order.day].append((f"{order.key:#>18}-EXEMPLO-ARQUIVO", revenue))
            groups[order.day, order.uf].append(revenue)
        for (day, uf), revenues in groups.items():
            found[G_ORDERS][day].append((uf, len(revenues), sum(revenues)))
        kept_in = [B_SALES, S_SALES, G_SALES, *[G_CLOSED] * self.closed]
        for sale in self.sales:
            for table in [B_SALES] if sale.deleted else kept_in:
                found[table][sale.day].append((sale.id, sale.amount))
        for day, people in self.snapshots.items():
            found[B_PEOPLE][day] = found[S_PEOPLE][day] = list(people.items())
        latest = self.snapshots[max(self.snapshots)]
        versions = {person for people in self.snapshots.values() for person in people.items()}
        found[G_PEOPLE][None] = [(code, name, latest[code] == name) for code, name in versions]
        return {t: {day: sorted(rows) for day, rows in days.items()} for t, days in found.items()}


def invent(seed):
    """Give a world, and the same world a day later, in which every table has something new."""
    rng = random.Random(seed)

    def money():
        return Decimal(rng.randrange(100, 900_000)) / 100

    def orders(*days):
        # One in 25 is rejected, which is within the limit.
        states = ["XX", *rng.choices(["SP", "PR", "MT"], k=24)]
        return [
            Order(f"P{day.day}-{n}", day, uf, money(), rng.randint(1, 9))
            for day in days
            for n, uf in enumerate(states)
        ]

    def sales(*days):
        return [
            Sale(day.day * 1_000_000 + n, day, money(), deleted=int(n == 0))
            for day in days
            for n in range(12)
        ]

    people = {code: f"CLIENTE {rng.randrange(1000)}" for code in range(1, 6)}
    before = World(
        files={"dia_28.csv": orders(D28), "semana.csv": orders(D29, D30)},
        sales=sales(D28, D29, D30),
        snapshots={D30: people},
    )
    # Sent again on the 31st, this order leaves the 28th, which no backfill of the 29th on names.
    moved = rng.choice(before.files["dia_28.csv"][1:])._replace(day=D31, price=money())
    after = World(
        files=before.files | {"semana.csv": orders(D29, D30), "dia_31.csv": [*orders(D31), moved]},
        sales=[sale for sale in before.sales if sale.day == D28] + sales(D29, D30, D31),
        snapshots={D30: people, D31: people | {2: "OUTRO NOME", 6: "RECÉM-CHEGADO"}},
        widened="semana.csv",
    )
    return before, after


def first_seen(world):
    """Give the world as a new lake finds it, with no earlier snapshot."""
    return replace(world, snapshots={D31: world.snapshots[D31]})


def purged(world):
    """Give the world after most of one day's sales have vanished, which holds that day."""
    return replace(world, sales=[s for s in world.sales if s.day != D30 or s.id % 1000 < 3])
