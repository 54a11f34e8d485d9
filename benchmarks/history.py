"""One more day of a whole lake, on top of 90 days and on top of three years."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial

from benchmarks import orders
from benchmarks.figures import Cost, Figure
from benchmarks.lakes import BenchmarkRun, ScratchLake
from lavoro_lake.demo.business import Business
from lavoro_lake.demo.invention import cnpj_of, invent
from lavoro_lake.demo.protheus import write_protheus

SHORT, LONG = 90, 1095
_CUSTOMERS = 2000
_ERP = {"system": "protheus", "url": "sqlite:///erp.db", "table_suffix": "010"}
# A real Protheus has indexes on its dates and on what joins an item to its header.
_INDEXES = {
    "SD2010": "D2_EMISSAO",
    "SD1010": "D1_DTDIGIT",
    "SC7010": "C7_EMISSAO",
    "CT2010": "CT2_DATA",
    "SF2010": "F2_FILIAL, F2_DOC, F2_SERIE",
}


def one_more_day(bench: BenchmarkRun) -> Iterator[Figure]:
    business = _business(bench.days(LONG + 1))
    lakes = {length: _lake_with_history(bench, business, length) for length in (SHORT, LONG)}
    runs: dict[int, list[Cost]] = {length: [] for length in lakes}
    # In turns, so that a machine that slows down does so for both.
    for _ in range(bench.runs):
        for length, history in lakes.items():
            lake = history.copy_to(bench.lake("one_more_day"))
            runs[length].append(_next_day(bench, lake, business, bench.days(length + 1)))
            lake.remove()
    for history in lakes.values():
        history.remove()
    yield (short := Figure(f"One more day on {SHORT} days", runs[SHORT]))
    yield Figure("The same day on three years", runs[LONG], times=(1.3, short))


def _business(days: Sequence[date]) -> Business:
    business = invent("desempar", days)
    first = business.customers[0]
    business.customers += [
        replace(first, number=1000 + n, name=f"Cliente {n}", document=cnpj_of(f"cliente {n}"))
        for n in range(len(business.customers), _CUSTOMERS)
    ]
    return business


def _lake_with_history(bench: BenchmarkRun, business: Business, length: int) -> ScratchLake:
    """Load the last day again each time, so that the caches are those that this code writes."""
    *earlier, last, _ = bench.days(length + 1)
    kept = bench.prepared(f"history_{length}", partial(_prepare, bench, business, earlier))
    lake = kept.copy_to(bench.lake(f"history_{length}"))
    _load_history(bench, lake, [last])
    lake.lavoro("retain")  # As the daily retention job does. It writes the checkpoint.
    return lake


def _prepare(
    bench: BenchmarkRun, business: Business, days: Sequence[date], lake: ScratchLake
) -> None:
    write_protheus(lake.path / "erp.db", business, "010")
    with closing(sqlite3.connect(lake.path / "erp.db")) as erp:
        for table, columns in _INDEXES.items():
            erp.execute(f"CREATE INDEX {table}_1 ON {table} ({columns})")
    companies = {"desempar": _ERP, **orders.COMPANY}
    lake.configure(start_date=days[0], companies=companies, chunk_days=366)
    _load_history(bench, lake, days)
    lake.configure(start_date=days[0], companies=companies)


def _load_history(bench: BenchmarkRun, lake: ScratchLake, days: Sequence[date]) -> None:
    files = (orders.order_file(bench.scratch, day, bench.rows) for day in days)
    lake.drop(orders.DROP_FOLDER, (file.path for file in files))
    lake.python("-m", "benchmarks.past", days[0], days[-1])


def _next_day(
    bench: BenchmarkRun, lake: ScratchLake, business: Business, days: Sequence[date]
) -> Cost:
    files = [orders.order_file(bench.scratch, day, bench.rows) for day in days]
    lake.drop(orders.DROP_FOLDER, [files[-1].path])
    cost = lake.load(days[-1:])
    orders.require_gold(lake, files)
    revenue, today = business.revenue(), f"DATE '{days[-1]}'"
    lake.require(
        f"""SELECT
          (SELECT SUM(valor_total) FROM gold_operacoes_dev.fato_faturamento),
          (SELECT SUM(ABS(saldo_final)) FROM gold_operacoes_dev.fato_balancete
           WHERE data_referencia = {today}),
          (SELECT COUNT(DISTINCT data_referencia) FROM gold_operacoes_dev.fato_estoque),
          (SELECT COUNT(DISTINCT cliente_id) FROM gold_cdp_dev.dim_clientes)""",
        sum((revenue.get(day, Decimal(0)) for day in days), Decimal(0)),
        sum(map(abs, business.balances().values()), Decimal(0)),
        len(days),
        len(business.customers),
    )
    return cost
