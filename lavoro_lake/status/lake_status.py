"""Reads each day's status from the warehouse.

sql/records/ctl/ressalvas.sql is the only place that works doubts out. SQL readers get it as a view,
and so does this module, which is why the two cannot disagree.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import span
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.table import AnyTable
from lavoro_lake.records.attempt import State
from lavoro_lake.records.ctl import lineage, tie_outs
from lavoro_lake.records.ctl.schemas import TABLES
from lavoro_lake.records.ctl.states import day_at, instant, microseconds
from lavoro_lake.records.ctl.table_rows import table_of
from lavoro_lake.status.day_status import DayStatus, Doubt
from lavoro_lake.warehouse.interface import Session
from lavoro_lake.warehouse.quoting import Sql

# Nearly every day is trusted, and is kept as no more than when it was published. That is in
# microseconds, since making a datetime of each would take longer than the query.
Trusted = Mapping[TableId, Mapping[date, int | None]]


class TooManyDaysError(Exception):
    """More days are untrusted than the caller has time or memory for."""


class LakeStatus:
    """The status of the days that were read. Any other day is taken as not loaded."""

    def __init__(self, statuses: Iterable[DayStatus] = (), trusted: Trusted | None = None) -> None:
        self._trusted = {table: dict(days) for table, days in (trusted or {}).items()}
        self._untrusted: dict[TableId, dict[date, DayStatus]] = {}
        for status in sorted(statuses, key=lambda status: status.day):
            if status.is_trusted:
                at = status.published_at
                self._trusted.setdefault(status.table, {})[status.day] = (
                    microseconds(at) if at else None
                )
            else:
                self._untrusted.setdefault(status.table, {})[status.day] = status

    def add_attempted(self, table: TableId, days: Iterable[date]) -> None:
        """Take these days as trusted, except those that are known not to be."""
        untrusted = self.untrusted(table)
        self._trusted.setdefault(table, {}).update({d: None for d in days if d not in untrusted})

    def of(self, table: TableId, day: date) -> DayStatus:
        if day in (trusted := self._trusted.get(table, {})):
            at = trusted[day]
            return DayStatus(table, day, State.PUBLISHED, published_at=instant(at) if at else None)
        return self.untrusted(table).get(day) or DayStatus(table, day)

    def untrusted(self, table: TableId) -> Mapping[date, DayStatus]:
        """Give the days that have an attempt or a doubt and are not trusted, in order."""
        return self._untrusted.get(table, {})

    def days(self, table: TableId) -> set[date]:
        """Give the days that have an attempt or a doubt."""
        return {*self._trusted.get(table, ()), *self.untrusted(table)}

    def not_loaded(self, table: AnyTable, first: date, last: date) -> list[date]:
        """List the days in this range that the table should have, and knows nothing of."""
        known = self.days(table.id)
        if known and not table.inputs and not table.company:
            return []  # Any one run of a generated table builds all of it.
        return [day for day in span(first, last) if day not in known and table.is_active(day)]


def read_status(
    lake: Lake,
    session: Session,
    tables: Collection[TableId] | None = None,
    days: Collection[date] | None = None,
    *,
    trusted_since: date | None = None,
    ignoring: Collection[DoubtCode] = (),
    most_rows: int | None = None,
) -> LakeStatus:
    """Read some tables and days; None means all. Older trusted days may be left out.

    A day is a row, or a row for each of its doubts. Over `most_rows` it raises TooManyDaysError.
    """
    control = lake.control
    if not control.exists(session) or any(x is not None and not x for x in (tables, days)):
        return LakeStatus()
    query = control.sql(
        "status/read",
        tables=tables and list(tables),
        days=days and sorted(days),
        trusted_since=trusted_since,
        ignoring=[code.value for code in ignoring],
        limit=most_rows and most_rows + 1,
        **_not_stored_yet(lake, session),
    )
    rows = session.defer(query).table
    if most_rows and len(rows) > most_rows:
        raise TooManyDaysError
    by_day: dict[tuple[TableId, date], list[Mapping[str, Any]]] = {}
    for row in rows.filter(pc.invert(rows["confiavel_flag"])).to_pylist():
        by_day.setdefault((table_of(row), row["data_particao"]), []).append(row)
    untrusted = (_status(*key, own) for key, own in by_day.items())
    return LakeStatus(untrusted, _trusted(rows.filter(rows["confiavel_flag"])))


def read_status_of_every_day(lake: Lake, session: Session) -> LakeStatus:
    """Read the trusted days as ranges, and so without the times at which they were published."""
    control = lake.control
    # First, so that a day that is committed between the two statements is not taken as trusted.
    ranges = session.rows(control.sql("status/attempted_days")) if control.exists(session) else ()
    status = read_status(lake, session, trusted_since=date.max)
    for row in ranges:
        days = map(day_at, range(row["first_day"], row["last_day"] + 1))
        status.add_attempted(table_of(row), days)
    return status


def _not_stored_yet(lake: Lake, session: Session) -> dict[str, Any]:
    """Give what the query needs to stand in for the stored views, if those are out of date.

    They are until something writes to the lake after an upgrade or an edit, and a command that only
    reads must not wait for that.
    """
    control = lake.control
    if control.is_current(session):
        return {}
    rows = lineage.lineage_rows(lake.catalog).by_table

    def inline(name: str) -> Sql:
        types = {column: kind for column, (kind, _) in lineage.TABLES[name][1].items()}
        lines = (("" if row.get(c) is None else str(row[c]) for c in types) for row in rows[name])
        return control.sql("status/inline_rows", types=types, text=";".join(map("|".join, lines)))

    stored = session.columns(control.relation("execucao")) or ()
    lacking = {
        name: kind for name, (kind, _) in TABLES["execucao"][1].items() if name not in stored
    }
    return {
        "lineage": inline(lineage.LINEAGE),
        "reads": inline(lineage.READS),
        "lacking": lacking,
        "lacks_tie_outs": not control.exists(session, tie_outs.LOG),
    }


def _trusted(rows: pa.Table) -> Trusted:
    if not rows:
        return {}
    rows = rows.append_column("day", rows["data_particao"].cast(pa.int32()))
    rows = rows.append_column("at", rows["publicada_em"].cast(pa.timestamp("us")).cast(pa.int64()))
    by_table = rows.group_by(["camada", "projeto", "tabela"], use_threads=False).aggregate(
        [("day", "list"), ("at", "list")]
    )
    return {
        table_of(row): dict(zip(map(day_at, row["day_list"]), row["at_list"], strict=True))
        for row in by_table.to_pylist()
    }


def _status(table: TableId, day: date, rows: Sequence[Mapping[str, Any]]) -> DayStatus:
    """A day has one row for each doubt, or one with none."""
    row = rows[0]
    doubts = (_doubt(each) for each in rows if each["codigo"])
    return DayStatus(
        table,
        day,
        State(row["situacao"]) if row["situacao"] else None,
        tuple(sorted(doubts, key=lambda d: (d.code, d.table, d.day, d.cause))),
        tuple((row["empresas_ausentes"] or "").lower().replace(",", "").split()),
        row["valor_ausente"] or Decimal(0),
        row["publicada_em"],
    )


def _doubt(row: Mapping[str, Any]) -> Doubt:
    return Doubt(
        DoubtCode(row["codigo"]),
        _table_id(row["origem"]),
        row["data_origem"],
        row["causa"],
        row["proximo_passo"],
        row["empresa"] and row["empresa"].lower(),
        row["valor"],
        _table_id(row["entrada"]) if row["entrada"] else None,
    )


@lru_cache(maxsize=4096)
def _table_id(text: str) -> TableId:
    dataset, name = text.split(".")
    layer, project = dataset.split("_", 1)
    return TableId(Layer(layer), project, name)
