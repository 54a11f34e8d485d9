"""`python -m benchmarks.values`: the faults that the lake catches, beside its false alarms.

Each series of sales is loaded into a lake as it is, and its doubted days are the false alarms.
Then each fault is put into each day in turn, and judged against the days before it.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.faults import FAULTS
from benchmarks.lakes import ScratchLake
from benchmarks.sales import INVENTED
from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.days import span
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.release.command import apply_releases, plan_releases
from lavoro_lake.pipeline.runner import run_tables
from lavoro_lake.pipeline.transform.past_profiles import defer_past
from lavoro_lake.pipeline.transform.profiles import defer_profiles
from lavoro_lake.quality.values.check import VALUES, ValueRule, judge_values
from lavoro_lake.quality.values.profile import DayProfile
from lavoro_lake.quality.volume import VolumeRule
from lavoro_lake.quality.volume.table_series import NewDay, judge_table
from lavoro_lake.records.attempt import Attempt
from lavoro_lake.records.ctl.volumes import DayVolume, PastVolume, read_volumes
from lavoro_lake.records.ledger import Tally

_TABLE = "a_loja_vendas"
_WARM_UP, _TRIED_DAYS, _PATIENCE = 35, 100, 3
_DECLARATION = """
from datetime import date
from decimal import Decimal

from lavoro_lake.declare import DataFrameModel, Silver, SourceFiles, column, money

class Venda(DataFrameModel):
    codigo: int = column("Código.")
    dia: date = column("Dia.")
    filial: str = column("Filial.")
    categoria: str = column("Categoria.", sparse=True)
    quantidade: int = column("Quantidade.")
    valor: Decimal = money("Valor.")

COLUMNS = dict(codigo=int, dia=date, filial=str, categoria=str, quantidade=int, valor=Decimal)
SHARED = dict(system="loja", name="vendas", description="Vendas.", day="dia")
FILES = SourceFiles(columns=COLUMNS, **SHARED)
VENDAS = Silver(contract=Venda, key="codigo", amount="valor", branch="filial", **SHARED)
"""
_TEMPLATE = """
SELECT codigo, dia, filial, categoria, quantidade, valor, {{ origin() }} FROM {{ bronze('vendas') }}
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.values", description=__doc__)
    help = "real sales, as dia,filial,categoria,quantidade,valor; by default, invented ones"
    parser.add_argument("files", nargs="*", type=Path, metavar="SALES.csv", help=help)
    parser.add_argument("--country", default="BR", help="whose holidays apply (BR)")
    asked = parser.parse_args()
    series = {file.stem: _read(file) for file in asked.files}
    series = series or {name: invent() for name, invent in INVENTED.items()}
    results = {}
    for name, sales in series.items():
        with tempfile.TemporaryDirectory(prefix="lavoro_bench_") as folder:
            results[name] = measure(Path(folder), sales, asked.country)
    print(f"||{'|'.join(results)}|\n|-{'|-' * len(results)}|")
    for line in next(iter(results.values())):
        spell = "{:,.0f}" if line in ("Days judged", "Rows a day") else "{:.1%}"
        cells = (
            "" if np.isnan(each[line]) else spell.format(each[line]) for each in results.values()
        )
        print(f"|{line}|{'|'.join(cells)}|")


def measure(folder: Path, sales: pd.DataFrame, country: str = "BR") -> dict[str, float]:
    lake, attempts = load(folder, sales, country)
    days = sorted(attempts)[_WARM_UP:]
    unattended = sum(attempts[day].has_findings for day in days)
    alarms = _attend(lake, attempts, days)
    failed = Counter(c.name for attempt in alarms for c in attempt.checks if c.findings)
    return {
        "Days judged": len(days),
        "Rows a day": float(np.median([attempts[day].ledger.valid.rows for day in days])),
        "False alarms": len(alarms) / len(days),
        "Of `values`": failed[VALUES] / len(days),
        "If nobody releases a day": unattended / len(days),
        **dict(_catches(lake, sales, [day for day in days if not attempts[day].has_findings])),
    }


def _attend(lake: Lake, attempts: dict[date, Attempt], days: list[date]) -> list[Attempt]:
    """List the doubted days. Like a person, release the third in a row as the new normal."""
    alarms, streak = [], 0
    for day in days:
        streak = streak + 1 if attempts[day].has_findings else 0
        alarms += [attempts[day]] * bool(streak)
        if streak == _PATIENCE:
            plan = plan_releases(lake, _TABLE, [day], by="-", reason="Real.", new_normal=True)
            commits = apply_releases(Run(lake, "benchmark"), plan)
            attempts |= {a.day: a for commit in commits for a in commit if a.day > day}
            streak = 0
    return alarms


def load(folder: Path, sales: pd.DataFrame, country: str) -> tuple[Lake, dict[date, Attempt]]:
    """Load the sales in one backfill, in which nobody releases a day."""
    days = span(sales["dia"].min(), sales["dia"].max())
    company = {"system": "loja", "calendar": {"country": country}}
    ScratchLake(folder).configure(start_date=days[0], companies={"a": company})
    for name, text in {
        "tables/loja.py": _DECLARATION,
        "sql/silver/loja_vendas.sql": _TEMPLATE,
    }.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "entrada" / _TABLE).mkdir(parents=True)
    numbered = sales.assign(codigo=range(len(sales)))
    numbered.to_csv(folder / "entrada" / _TABLE / "vendas.csv", index=False, float_format="%.2f")
    lake = Lake(Catalog(open_home(folder)))
    commits = run_tables(Run(lake, "benchmark"), lake.catalog.with_upstream([_silver(lake)]), days)
    return lake, {a.day: a for commit in commits for a in commit if a.table == _silver(lake).id}


def _catches(lake: Lake, sales: pd.DataFrame, days: list[date]) -> Iterator[tuple[str, float]]:
    """Try the faults on trusted days. The volume of branches is left out, for speed."""
    table, rng = _silver(lake), np.random.default_rng(0)
    rule = ValueRule.of(lake.catalog, table)
    by_day: Mapping[date, pd.DataFrame] = dict(iter(sales.groupby("dia")))
    before = dict(zip(sorted(by_day)[1:], sorted(by_day), strict=False))
    with lake.warehouse.writer(table.id) as session:
        past = defer_past(lake, session, table, min(by_day), days[-1])().days
        volumes = read_volumes(lake.control, session, table.id, (min(by_day), days[-1]), date.max)
        sound = [day for day in days if day in past]
        tried = sound[:: -(-len(sound) // _TRIED_DAYS)]
        history = {day: {d: each for d, each in past.items() if d < day} for day in tried}
        for name, fault in FAULTS.items():
            faulty = {day: fault(by_day[day], by_day[before[day]], rng) for day in tried}
            # A series with one category, for example, cannot have some of the faults.
            faulty = {d: f for d, f in faulty.items() if len(f) and not f.equals(by_day[d])}
            if not faulty:
                yield name, float("nan")
                continue
            rows = pd.concat(each.assign(dia=day, _day=day) for day, each in faulty.items())
            staged = session.stage_rows(_as_staged(rows))
            sizes = {day: len(each) for day, each in faulty.items()}
            profiles = defer_profiles(lake, session, table, sizes, staged)()
            caught = (
                bool(judge_values(day, profile, history[day], rule).anomalies)
                or _has_odd_volume(day, profile, volumes, VolumeRule(calendar=rule.calendar))
                for day, profile in profiles.items()
            )
            yield name, sum(caught) / len(faulty)


def _has_odd_volume(
    day: date, profile: DayProfile, past: Mapping[date, PastVolume], rule: VolumeRule
) -> bool:
    new = NewDay(DayVolume(Tally(profile.rows, Decimal(profile.amounts.total))))
    verdicts = judge_table({day: new}, past, rule, amounts=True)[day].verdicts
    return any(verdict.flagged for verdict in verdicts.values())


def _as_staged(rows: pd.DataFrame) -> pa.Table:
    numbered = rows.assign(codigo=range(len(rows)), brz_row=range(len(rows)))
    table = pa.Table.from_pandas(
        numbered.drop(columns=["valor", "categoria"]), preserve_index=False
    )
    for name, values in {
        "valor": pa.array(rows["valor"].round(2)).cast(pa.decimal128(31, 2)),
        "categoria": pa.array(rows["categoria"].astype(object), pa.string(), from_pandas=True),
        "_filter": pa.nulls(len(rows), pa.string()),
        "_reason": pa.nulls(len(rows), pa.string()),
    }.items():
        table = table.append_column(name, values)
    return table


def _silver(lake: Lake) -> AnyTable:
    return lake.catalog.named(_TABLE)[0]


def _read(file: Path) -> pd.DataFrame:
    sales = pd.read_csv(file, dtype={"filial": str, "categoria": str, "valor": float})
    return sales.assign(dia=pd.to_datetime(sales["dia"]).dt.date)


if __name__ == "__main__":
    main()
