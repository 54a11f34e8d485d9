"""Everything that can be seen of a lake at one moment: its rows, records, files, locks and runs."""

import hashlib
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from filelock import FileLock, Timeout

from lavoro_lake.catalog.home import open_home
from lavoro_lake.catalog.warehouses import open_warehouse
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.naming import Relation
from lavoro_lake_tests.faults.processes import apart
from lavoro_lake_tests.faults.world import TABLES

RECORDS = ("publicacao", "rejeitados", "schema_audits", "liberacoes")
# What two runs of the same work may differ in, besides their times.
_IDS = {"brz_load_id", "execucao_id", "run_id", "cargas"}


@dataclass(frozen=True)
class Sight:
    rows: dict  # By (layer, table), the records under the layer ctl.
    refusal: str | None  # Why a reader could not read.
    files: dict  # Each file of bronze, with its digest and the time at which it was written.
    locked: list
    runs: list  # Their statuses, oldest first.

    def days(self, table):
        """Give {day: rows}, as the generator does."""
        shape, found = TABLES[table], defaultdict(list)
        for row in self.rows[table]:
            found[row.get(shape.day)].append(tuple(_exact(row[name]) for name in shape.columns))
        return {day: sorted(rows) for day, rows in found.items()}

    def content(self, table, ignoring):
        """Give every column of every row, but for times and ids."""
        return [
            repr({name: _timeless(row[name]) for name in sorted(row.keys() - {*_IDS, *ignoring})})
            for row in self.rows[table]
        ]


def look(lake, *, at_rest=True):
    return apart(_look, lake.path, at_rest)


def digests(folder):
    """A `.partial` file is not yet a file of bronze."""
    return {
        str(file.relative_to(folder)): (
            hashlib.sha256(file.read_bytes()).hexdigest(),
            file.stat().st_mtime_ns,
        )
        for file in folder.rglob("*")
        if file.suffix != ".partial" and file.is_file()
    }


def run_statuses(path):
    file = path / "dagster/dev/history/runs.db"
    if not file.exists():
        return []
    with closing(sqlite3.connect(file, timeout=60)) as runs:
        if not runs.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchall():
            return []
        return [status for (status,) in runs.execute("SELECT status FROM runs ORDER BY id")]


def _look(path, at_rest):
    locks = sorted(path.rglob("*.lock")) if at_rest else []
    locked = [lock.name for lock in locks if not _is_free(lock)]
    rows, refusal = defaultdict(list), None
    try:
        rows |= {} if locked else _read(path)
    except LakeError as error:
        refusal = str(error)
    return Sight(rows, refusal, digests(path / "bronze"), locked, run_statuses(path))


def _read(path):
    relations = {(layer, name): Relation(f"{layer}_operacoes_dev", name) for layer, name in TABLES}
    records = (*RECORDS, "execucao", "diferencas")
    relations |= {("ctl", name): Relation("ctl_dev", name) for name in records}
    with open_warehouse(open_home(path)).reader() as session:
        return {
            table: session.rows(f"SELECT * FROM {relation}")
            for table, relation in relations.items()
            if session.columns(relation)
        }


def _is_free(path):
    try:
        with FileLock(path, timeout=0):
            return True
    except Timeout:
        return False


def _exact(value):
    return Decimal(repr(value)) if isinstance(value, float) else value


def _timeless(value):
    if isinstance(value, datetime):
        return "a time"
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z", "", value) if isinstance(value, str) else value
