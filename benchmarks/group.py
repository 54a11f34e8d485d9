"""A group of 30 companies: how long its definitions take to load, and each sensor to tick."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from functools import partial

import duckdb

from benchmarks import orders
from benchmarks.figures import BenchmarkError, Cost, Figure
from benchmarks.lakes import Lake, Sitting
from lavoro_lake.demo.invention import invent
from lavoro_lake.demo.protheus import write_protheus
from lavoro_lake.demo.sap import write_sap
from lavoro_lake.demo.sapb1 import write_sapb1

COMPANIES = 30
_DAYS, _REPEATS = 28, 39  # Three years, in whole weeks.
_SYSTEMS = [
    {"system": "protheus", "table_suffix": "010"},
    {"system": "sap", "client": "100"},
    {"system": "sapb1"},
]
_LOAD = """
from lavoro_lake.definitions import defs
repository = defs.get_repository_def()
repository.load_all_definitions()
keys = repository.asset_graph.materializable_asset_keys
print(sum(not key.path[0].startswith("bronze") for key in keys))
"""
_REPEAT_RECORDS = """
INSERT INTO ctl_dev.execucao
SELECT execucao.* REPLACE (data_particao - CAST(back AS INTEGER) AS data_particao)
FROM range($days, $days * $repeats, $days) AS earlier(back), ctl_dev.execucao
ORDER BY data_particao
"""


def thirty_companies(sitting: Sitting) -> Iterator[Figure]:
    days = sitting.days(_DAYS)
    lake = sitting.kept("group", partial(_prepare, sitting, days)).copy_to(sitting.lake("group"))
    _lengthen(lake, days)
    loads = [lake.python("-c", _LOAD) for _ in range(sitting.runs)]
    if (tables := int(loads[0][1])) <= 250:
        raise BenchmarkError(f"The group has only {tables} silver and gold tables.")
    measure = f"Definitions of {COMPANIES} companies, {tables} silver and gold tables"
    yield Figure(measure, [cost for cost, _ in loads], seconds=5)
    ticks: dict[str, list[Cost]] = {}
    for _ in range(sitting.runs):
        process, out = lake.python("-m", "benchmarks.ticks")
        for name, took in json.loads(out).items():
            ticks.setdefault(name, []).append(replace(process, **took))
    lake.remove()
    for name, runs in ticks.items():
        yield Figure(f"A tick of `{name}`, on three years of their records", runs, seconds=10)


def _companies() -> dict[str, dict[str, str]]:
    erps = [_SYSTEMS[number % len(_SYSTEMS)] for number in range(COMPANIES - 1)]
    return orders.COMPANY | {
        f"empresa_{number:02}": {"url": f"sqlite:///{erp['system']}.db", **erp}
        for number, erp in enumerate(erps, 1)
    }


def _prepare(sitting: Sitting, days: Sequence[date], lake: Lake) -> None:
    business = invent("empresa", days)
    write_protheus(lake.path / "protheus.db", business, "010")
    write_sap(lake.path / "sap.db", business, "100")
    write_sapb1(lake.path / "sapb1.db", business)
    files = [orders.order_file(sitting.scratch, day, sitting.rows) for day in days]
    lake.drop(orders.DROP_FOLDER, (file.path for file in files))
    lake.configure(start_date=days[0], companies=_companies())
    lake.load(days)
    orders.require_gold(lake, files)
    lake.require(
        "SELECT SUM(valor_total) FROM gold_operacoes_dev.fato_faturamento",
        (COMPANIES - 1) * sum(business.revenue().values(), Decimal(0)),
    )


def _lengthen(lake: Lake, days: Sequence[date]) -> None:
    """Repeat the records of the days loaded, back in time. They are what a tick reads."""
    with duckdb.connect(lake.path / "lake.duckdb") as warehouse:
        warehouse.execute(_REPEAT_RECORDS, {"days": _DAYS, "repeats": _REPEATS})
    first = days[0] - timedelta(_DAYS * (_REPEATS - 1))
    lake.configure(start_date=first, companies=_companies())
