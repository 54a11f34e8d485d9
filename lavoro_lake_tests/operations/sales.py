"""A narrow lake of sales, whose clock the tests move by the hour."""

import csv
import io
from datetime import UTC, datetime

import time_machine

from lavoro_lake.lake import Run
from lavoro_lake.operations.plan.apply import Change
from lavoro_lake.operations.plan.scope import Scope
from lavoro_lake.operations.rebuild.command import rebuild
from lavoro_lake.records.attempt import Approval
from lavoro_lake_tests.lakes import LakeFolder
from lavoro_lake_tests.upgrades.shop import FIRST, GOLD, open_shops

FACT = f"{GOLD}.fato_vendas"
SILVER = "silver_operacoes.a_loja_vendas"
BRONZE = "bronze_operacoes.a_loja_vendas"
SECOND = "2026-01-31"


def at(hour):
    """Go to an hour of 2026-02-05 in São Paulo."""
    return time_machine.travel(datetime(2026, 2, 5, hour + 3, tzinfo=UTC))


def new_lake(path):
    lake = LakeFolder(path)
    open_shops(lake, "a")
    set_template(lake)
    return lake


def set_template(lake, *, filtered="cidade = 'TESTE'", city="cidade", more=""):
    lake.write(
        "sql/silver/loja_vendas.sql",
        f"""SELECT codigo, 'A' AS empresa, dia, cliente, {city} AS cidade, valor, {more}
          IF({filtered}, 'VENDA_DE_TESTE', NULL) AS motivo_filtro, {{{{ origin() }}}}
        FROM {{{{ bronze('vendas') }}}}""",
    )


def edit_declarations(lake, old, new):
    file = lake.path / "tables/loja.py"
    assert old in file.read_text("utf-8")
    file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")


def run(lake, first=FIRST, last=None, table="gold.fato_vendas"):
    return lake.run(table, first, last)


def apply(folder, reason="Pedido da contabilidade."):
    lake = folder.open()
    scope = Scope.of(lake.catalog, list(lake.catalog.tables.values()), None, None, every_day=False)
    list(Change(lake, scope).apply(Run(lake, "test", Approval("rui", reason))))


def restore(lake, **options):
    list(rebuild(Run(lake.open(), "test"), **options))


def rows_of(result, *columns):
    assert result.returncode == 0, result.stderr
    rows = csv.DictReader(io.StringIO(result.stdout))
    return [" ".join(row[name] or "-" for name in columns or row) for row in rows]
