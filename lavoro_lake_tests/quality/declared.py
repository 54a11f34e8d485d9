"""Small tables for the tests of quality, declared in a lake's own folder."""

import os
from textwrap import dedent, indent
from unittest.mock import patch

from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake.quality.days.rules_check import RulesDetails

VENDAS = "loja_balcao_vendas"
IMPORTS = """\
from datetime import date, datetime, timedelta
from decimal import Decimal

from lavoro_lake.declare import *
"""


def declare(
    lake, columns, contract, select, *, source="", silver="", kind="SourceFiles", **company
):
    """Declare `vendas`, with `id`, `dia` and `valor` besides the columns given."""
    lake.configure(companies={"loja": {"system": "balcao", **company}})
    lake.write(
        "tables/vendas.py",
        f"""{IMPORTS}
ORIGEM = {kind}(
    system="balcao", name="vendas", description="Vendas.", day="dia", amount="valor",
    columns={{"id": str, "dia": date, "valor": Decimal, {columns}}}, {source}
)

class Venda(DataFrameModel):
    id: str = column("Id.")
    dia: date = column("Dia.")
{indent(dedent(contract), "    ")}

VENDAS = Silver(
    system="balcao", name="vendas", description="Vendas.", contract=Venda,
    key="id", day="dia", amount="valor", {silver}
)
""",
    )
    lake.write(
        "sql/silver/balcao_vendas.sql",
        f"SELECT id, dia, valor, {select}, {{{{ origin() }}}} FROM {{{{ bronze('vendas') }}}}",
    )
    return lake


def declare_gold(lake, contract="", select="", gold=""):
    lake.write(
        "tables/fato.py",
        f"""{IMPORTS}
class Fato(DataFrameModel):
    id: str = column("Id.")
    dia: date = column("Dia.")
    {contract}

FATO = Gold(name="fato_balcao", description="Fato.", contract=Fato, key="id", day="dia", {gold})
""",
    )
    lake.write(
        "sql/gold/fato_balcao.sql", f"SELECT id, dia, {select} FROM {{{{ silver('vendas') }}}}"
    )


def drop(lake, name, *lines):
    lake.write(f"entrada/{VENDAS}/{name}", "\n".join([*lines, ""]))


def check(attempt, name):
    (found,) = [each for each in attempt.checks if each.name == name]
    return found


def rules(attempt):
    return check(attempt, "rules").details.read_as(RulesDetails)


def broken(attempt):
    return {result.rule: result for result in rules(attempt).broken_rules}


def last_run(lake):
    """Give every entry of the latest Dagster run's log, as the UI receives them."""
    with patch.dict(os.environ), open_instance(lake.open().catalog) as instance:
        return instance.all_logs(instance.get_runs(limit=1)[0].run_id)


def evaluations(entries):
    """Give the check evaluations by (layer, table, check, ISO day)."""
    found = [
        entry.dagster_event.event_specific_data
        for entry in entries
        if entry.dagster_event_type == "ASSET_CHECK_EVALUATION"
    ]
    return {(*e.asset_key.path[::2], e.check_name, e.partition): e for e in found}
