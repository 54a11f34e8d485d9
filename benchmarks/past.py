"""Gives the lake in LAVORO_HOME the history of a load on every morning from FIRST to LAST.

A run for each day would take hours. So only the extractions are made morning by morning, with the
clock set back, and one backfill then publishes them all.
"""

import sqlite3
import sys
from contextlib import closing
from datetime import date, datetime, timedelta

import time_machine

from benchmarks.lakes import TIMEZONE
from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.cli.loading import load
from lavoro_lake.model.days import span, start_of
from lavoro_lake.model.sources import SourceQuery, SourceTable
from lavoro_lake.pipeline.extracting import extract_days, take_snapshots
from lavoro_lake.pipeline.lake import Lake, Run

# One customer moves each day, which gives the dimension a history.
_MOVE = "UPDATE SA1010 SET A1_MUN = :day WHERE R_E_C_N_O_ = 1 + :ordinal % 1500"


def main() -> None:
    days = span(*map(date.fromisoformat, sys.argv[1:]))
    lake = Lake(Catalog(open_home()))
    for day in days[:-1]:
        with time_machine.travel(_morning_after(day)):
            _extract(lake, day)
    with time_machine.travel(_morning_after(days[-1])):
        if not load(lake.catalog, list(lake.catalog.tables.values()), days):
            sys.exit(1)


def _morning_after(day: date) -> datetime:
    return start_of(day, TIMEZONE) + timedelta(days=1, hours=6)


def _extract(lake: Lake, day: date) -> None:
    with closing(sqlite3.connect(lake.home.path / "erp.db")) as erp, erp:
        erp.execute(_MOVE, {"day": f"Cidade de {day}", "ordinal": day.toordinal()})
    run = Run(lake, "past")
    for table in lake.catalog.tables.values():
        if isinstance(table.declaration, SourceTable | SourceQuery):
            for intake in (take_snapshots if table.is_snapshot else extract_days)(
                run, table, [day]
            ):
                if intake.failures:
                    sys.exit(intake.failures[day].message)


if __name__ == "__main__":
    main()
