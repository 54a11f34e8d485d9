"""Keeps the journal in step with the warehouse, and stops all work on one that has been lost."""

import logging
from collections.abc import Collection, Iterable, Sequence

from lavoro_lake.catalog.formats import require_known_format, stamp
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.records.control_schemas import declared
from lavoro_lake.records.journal import Commit, Journal, Records
from lavoro_lake.records.table_rows import table_of
from lavoro_lake.sources.places import open_place
from lavoro_lake.warehouse.interface import Append, Replace, Session

log = logging.getLogger(__name__)


class LostWarehouseError(LakeError):
    def __init__(self, lost: Sequence[TableId]) -> None:
        others = f" and {len(lost) - 1} more" if len(lost) > 1 else ""
        super().__init__(
            f"The warehouse lacks what was published for {lost[0]}{others}: it was lost, or is an "
            "old copy. Loading now would forget the held days and the closed months. Run "
            "`lavoro rebuild`, which restores it from the bronze folder."
        )


def require_writable(lake: Lake, tables: Iterable[AnyTable]) -> None:
    claim(lake)
    require_not_lost(lake, tables)


def claim(lake: Lake) -> None:
    """Mark the lake's format, unless a newer version has taken it over since this one started."""
    for place in (open_place(str(lake.home.path)), lake.place(lake.home.target.bronze)):
        if not require_known_format(place):
            stamp(place)


def require_not_lost(lake: Lake, tables: Iterable[AnyTable]) -> None:
    related = dict.fromkeys(t.id for own in tables for t in (own, *(r.table for r in own.inputs)))
    with lake.warehouse.reader() as session:
        if lost := _lost(lake, session, related):
            raise LostWarehouseError(lost)


def require_in_step(lake: Lake, session: Session, table: TableId, commits: int) -> None:
    """Check, before a commit, that the journal has the table's `commits` and no others."""
    journal = Journal(lake.bronze, table)
    if journal.goes_beyond(commits) and _lost(lake, session, [table]):
        raise LostWarehouseError([table])
    if commits and not journal.has(commits):
        # A run was killed between its commit and its copy.
        records = {
            name: session.rows(lake.control.sql("commit", name=name, table=table, place=commits))
            for name, (_, columns) in declared("TABLES").items()
            if {"execucao_id", "sequencia"} <= columns.keys()
        }
        _write(journal, table, Commit(sequence=commits, records=records))


def keep_commit(
    lake: Lake, table: TableId, sequence: int, changes: Iterable[Append | Replace]
) -> None:
    records = {each.target.name: each.rows for each in changes if isinstance(each, Records)}
    _write(Journal(lake.bronze, table), table, Commit(sequence=sequence, records=records))


def _lost(lake: Lake, session: Session, tables: Collection[TableId]) -> list[TableId]:
    def behind(suspects: Collection[TableId]) -> dict[TableId, int]:
        commits = _commits(lake, session, suspects)
        return {t: commits[t] for t in suspects if Journal(lake.bronze, t).goes_beyond(commits[t])}

    # In BigQuery another run may commit between the two readings, and then the count has moved.
    found = behind(tables)
    again = _commits(lake, session, found)
    return [table for table, commits in found.items() if again[table] == commits]


def _commits(lake: Lake, session: Session, tables: Collection[TableId]) -> dict[TableId, int]:
    exists = tables and lake.control.exists(session)
    rows = session.rows(lake.control.sql("commits", tables=list(tables))) if exists else []
    found = {table_of(row): row["commits"] for row in rows}
    return {table: found.get(table, 0) for table in tables}


def _write(journal: Journal, table: TableId, commit: Commit) -> None:
    try:
        journal.write(commit)
    except (LakeError, OSError) as error:
        # The days are published all the same, and the table's next commit makes the copy.
        if not journal.has(commit.sequence):
            log.warning("%s: its records could not be copied beside bronze. %s", table, error)
