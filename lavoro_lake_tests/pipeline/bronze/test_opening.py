"""Settings and clocks that move between two loads."""

from datetime import date

import pytest
import time_machine

from lavoro_lake.pipeline.bronze import database_loads
from lavoro_lake.records.attempt import State
from lavoro_lake.sources.database.connection import TransientError

DECLARATIONS = """
    from datetime import date
    from decimal import Decimal

    from lavoro_lake.declare import *

    SHARED = dict(
        name="razao", description="Razão.", day="dia", amount="valor", opening=True,
        columns={"dia": date, "valor": Decimal},
    )
    TABLE = SourceTable(system="banco", table="razao", **SHARED)
    FILES = SourceFiles(system="pasta", **SHARED)
"""
ENTRIES = [("2025-12-01", 100)] * 6 + [("2026-01-02", 20), ("2026-01-03", 3), ("2026-01-04", 1)]


def ledger(lake, system, start_date, **company):
    lake.write("tables/razao.py", DECLARATIONS)
    if not (lake.path / "erp.db").exists():
        inserts = (f"INSERT INTO razao VALUES {entry}" for entry in ENTRIES)
        lake.database("erp", "CREATE TABLE razao (dia DATE, valor NUMERIC)", *inserts)
        lines = "".join(f"{day};{amount}\n" for day, amount in ENTRIES)
        lake.write("entrada/a_pasta_razao/razao.csv", f"dia;valor\n{lines}")
    company |= {"system": system, "url": "sqlite:///erp.db", "retries": 0}
    lake.configure(start_date, chunk_days=2, companies={"a": company})
    return f"a_{system}_razao"


def amounts(lake, table):
    query = f"SELECT brz_day, SUM(valor) FROM bronze_operacoes_dev.{table} GROUP BY 1"
    return {day.day: amount for day, amount in lake.sql(query)}


@pytest.mark.parametrize("system", ["banco", "pasta"])
def test_the_opening_balance_is_counted_once_when_the_first_day_moves(lake, system):
    table = ledger(lake, system, "2026-01-03")
    lake.load(table, "2026-01-03", "2026-01-04")
    assert amounts(lake, table) == {3: 623, 4: 1}

    ledger(lake, system, "2026-01-01")
    lake.load(table, "2026-01-01", "2026-01-02")
    assert amounts(lake, table) == {1: 600, 2: 20, 3: 3, 4: 1}

    ledger(lake, system, "2026-01-03")
    refused = lake.run(table, "2026-01-04")["bronze", table, "2026-01-04"]
    assert refused.state is State.FAILED
    assert "Put start_date back to 2026-01-01" in refused.message
    assert amounts(lake, table) == {1: 600, 2: 20, 3: 3, 4: 1}

    ledger(lake, system, "2026-01-01", first_day="2026-01-02")
    lake.load(table, "2026-01-04")
    assert amounts(lake, table).items() >= {2: 620, 3: 3, 4: 1}.items()


def test_resuming_reads_again_a_day_that_had_not_ended(lake, monkeypatch):
    table, real = ledger(lake, "banco", "2026-01-01"), database_loads.extract

    def first_chunk_fails(database, table, query, days, *rest):
        if days[1] == date(2026, 1, 2):
            raise TransientError("connection reset")
        return real(database, table, query, days, *rest)

    with time_machine.travel("2026-01-04T20:00:00-03:00"), monkeypatch.context() as patch:
        patch.setattr(database_loads, "extract", first_chunk_fails)
        lake.run(table, "2026-01-01", "2026-01-04")
    lake.database("erp", "INSERT INTO razao VALUES ('2026-01-04', 7)")
    with time_machine.travel("2026-01-05T08:00:00-03:00"):
        lake.load(table, "2026-01-01", "2026-01-04")
    assert amounts(lake, table) == {1: 600, 2: 20, 3: 3, 4: 8}
