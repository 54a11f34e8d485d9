"""Finds the tables that published days were built from, and that the lake no longer has.

One goes away when its company is removed or renamed, when the company changes its system or loses
a subject, and when a declaration is deleted, renamed or moved to another project.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from lavoro_lake.lake import Lake
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.pipeline.guards.stop import GuardResult, PublishedDays, Stop
from lavoro_lake.records.files.journal import Journal

# An input as `Input.name` spells it. A lookup gives its reader no rows, and so does not match.
_DAILY_INPUT = re.compile(rf"({'|'.join(Layer)})_(\w+)\.(\w+)(?: (?!{Reading.LOOKUP})\S+)?")


def check_tables(lake: Lake, baseline: Mapping[str, str], published: PublishedDays) -> GuardResult:
    tables = lake.catalog.tables
    digest = hashlib.sha256(" ".join(sorted(map(str, tables))).encode()).hexdigest()[:16]
    if baseline.get("tables") == digest:
        return GuardResult()
    readers: dict[TableId, list[AnyTable]] = defaultdict(list)
    for table in tables.values():
        if not _gone(lake, published.ever_read(table.id)):
            continue
        names = {name for attempt in published.of(table.id).values() for name in attempt.inputs}
        for source in _gone(lake, names):
            if published.with_rows(source):
                readers[source].append(table)
    removed: dict[str, dict[TableId, int]] = defaultdict(dict)
    for source in readers:
        # A table that came back, and was published again, needs a new acceptance.
        last = max(attempt.sequence for attempt in published.of(source).values())
        if baseline.get(f"removed {source}") != str(last):
            removed[_company_of(lake, source, last) or str(source)][source] = last
    stops = [
        _stop(lake, subject, gone, [t for source in gone for t in readers[source]], published)
        for subject, gone in removed.items()
    ]
    return GuardResult(stops, {} if stops else {"tables": digest})


def _gone(lake: Lake, inputs: Iterable[str]) -> list[TableId]:
    daily = filter(None, map(_DAILY_INPUT.fullmatch, sorted(inputs)))
    sources = (TableId(Layer(found[1]), found[2], found[3]) for found in daily)
    return [source for source in sources if source not in lake.catalog.tables]


def _company_of(lake: Lake, table: TableId, sequence: int) -> str | None:
    commit = next(Journal(lake.bronze, table).read(after=sequence - 1), None)
    return (commit.rows("execucao")[0]["empresa"] or "").lower() if commit else None


def _stop(
    lake: Lake,
    subject: str,
    gone: Mapping[TableId, int],
    readers: list[AnyTable],
    published: PublishedDays,
) -> Stop:
    readers = lake.catalog.ordered(readers)
    losers = ", ".join(table.id.name for table in readers)
    if subject in lake.settings.companies or subject in map(str, gone):
        cause = f"The lake no longer has {', '.join(map(str, gone))}"
        undo = "undo the edit to lake.yaml or to the declarations"
    else:
        cause = f"The company {subject} is no longer in lake.yaml"
        undo = "put it back under that name (to retire a company, give it a last_day)"
    return Stop(
        subject,
        f"{cause}, so its published rows would be erased from {losers}.",
        published.at_stake(gone),
        f"To keep them, {undo}. To erase them on purpose, or to load them under a new name",
        readers,
        {f"removed {table}": str(last) for table, last in gone.items()},
    )
