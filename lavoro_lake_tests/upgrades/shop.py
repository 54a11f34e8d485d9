"""A system of one narrow file, with a table of each kind. Narrow tables are quick to build."""

from decimal import Decimal

from lavoro_lake.lake import Run
from lavoro_lake.operations.month_close.command import close_month

FIRST = "2026-01-30"
GOLD = "gold_operacoes_dev"
TABLES = ["fato_vendas", "fato_acumulado"]
DECLARATIONS = """\
from datetime import date
from decimal import Decimal

from lavoro_lake.declare import *

ARQUIVOS = SourceFiles(
    system="loja", name="vendas", description="Vendas.", day="dia", delivery="irregular",
    columns={"dia": date, "codigo": str, "cliente": str, "cidade": str, "valor": Decimal},
)

class Venda(DataFrameModel):
    codigo: str = column("Código.")
    empresa: str = column("Empresa.")
    dia: date = column("Dia.")
    cliente: str = column("Cliente.")
    cidade: str = column("Cidade.")
    valor: Decimal = money("Valor.")

class Cliente(DataFrameModel):
    cliente: str = column("Cliente.")
    cidade: str = column("Onde mora.")
    data_referencia: date = column("Dia.")

class Acumulado(DataFrameModel):
    dia: date = column("Dia.")
    total: Decimal = money("Tudo o que se vendeu até o dia.")

VENDA = dict(description="Vendas.", contract=Venda, key="codigo", day="dia", amount="valor")
FATO = dict(VENDA, job="fato_vendas")
SILVER = Silver(system="loja", name="vendas", on_failure={"REJEICAO_EXCESSIVA": "hold"}, **VENDA)
VENDAS = Gold(name="fato_vendas", driving=["vendas"], **FATO)
FECHADAS = Frozen(name="fato_fechadas", driving=["fato_vendas"], **FATO)
VISAO = View(name="visao_vendas", driving=["fato_vendas"], **FATO)
CLIENTES = Dimension(
    name="dim_compradores", job="fato_vendas", description="Clientes.", contract=Cliente,
    key="cliente", scd=2,
)
ACUMULADO = Gold(
    name="fato_acumulado", description="Total.", contract=Acumulado, key="dia", day="dia"
)
"""
TEMPLATES = {
    "silver/loja_vendas": """
        SELECT codigo, {{ company.name | upper }} AS empresa, dia, cliente, cidade, valor,
          {{ origin() }}
        FROM {{ bronze('vendas') }}""",
    "gold/fato_vendas": "SELECT * FROM {{ silver('vendas') }}",
    "gold/fato_fechadas": "SELECT * FROM {{ gold('fato_vendas') }}",
    "gold/visao_vendas": "SELECT * FROM {{ gold('fato_vendas') }}",
    "gold/dim_compradores": """
        SELECT DISTINCT cliente, cidade, dia AS data_referencia FROM {{ silver('vendas') }}""",
    "gold/fato_acumulado": """
        SELECT hoje AS dia, SUM(valor) AS total
        FROM {{ gold('fato_vendas', history=true) }}
        CROSS JOIN (
          {% for day in days %}
          SELECT {{ day }} AS hoje {% if not loop.last %}UNION ALL{% endif +%}
          {% endfor %}
        ) AS dias
        WHERE dia <= hoje
        GROUP BY hoje""",
}


def open_shops(lake, *names, **others):
    shops = {name: {"system": "loja", "first_day": FIRST} for name in names}
    lake.configure(FIRST, companies=shops | others)
    lake.write("tables/loja.py", DECLARATIONS)
    for name, text in TEMPLATES.items():
        lake.write(f"sql/{name}.sql", text)


def send(lake, shop, day, *sales):
    rows = "".join(f"2026-{day};{sale}\n" for sale in sales)
    header = "dia;codigo;cliente;cidade;valor\n"
    lake.write(f"entrada/{shop}_loja_vendas/2026-{day}.csv", header + rows)


def close_january(lake):
    close_month(Run(lake.open(), "test"), "2026-01", None)


def text(lake, query):
    """Give each row as a line. Amounts get two places, as BigQuery returns nine."""
    return [
        " ".join(f"{value:.2f}" if isinstance(value, Decimal) else str(value) for value in row)
        for row in lake.sql(query)
    ]
