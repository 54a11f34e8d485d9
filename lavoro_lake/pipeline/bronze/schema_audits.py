"""The rows of ctl.schema_audits that a bronze commit carries."""

from collections.abc import Iterator, Sequence
from itertools import chain

from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.records.drift import Drift, Issue
from lavoro_lake.records.files.manifest import Load
from lavoro_lake.warehouse.interface import Append

_Copies = list[Load]  # A load, then those that only repeat it.


class SchemaAudits:
    """What stopped a load, and any drift of the table's loads that ctl does not have yet.

    It goes by the manifests, since the run that wrote one may have died before its commit.
    """

    def __init__(
        self, transaction: Transaction, loads: Sequence[Load], failures: Sequence[Drift]
    ) -> None:
        self._transaction = transaction
        self._failures = failures
        self._changes = _changes(_grouped(loads)) if any(load.drift for load in loads) else []
        if self._changes:
            table = transaction.table.id
            query = transaction.control.sql("pipeline/bronze/audited_loads", table=table)
            self._audited = transaction.session.defer(query)

    def records(self) -> list[Append]:
        control, session = self._transaction.control, self._transaction.session
        rows = [self._row(found, None) for found in self._failures]
        rows += (self._row(new, load) for new, load in self._not_yet_audited())
        return [control.append(session, "schema_audits", rows)] if rows else []

    def _not_yet_audited(self) -> Iterator[tuple[Drift, Load]]:
        rows = self._audited.rows if self._changes else ()
        audited = {(row["brz_load_id"], row["issue_type"], row["column_name"]) for row in rows}
        audited_loads = {load_id for load_id, _, _ in audited}
        for drift, (first, *later) in self._changes:
            # Of two runs at once, the one that read later may have recorded the change first.
            keys = ((load.load_id, drift.issue.value, drift.column) for load in chain(*later))
            if audited_loads.isdisjoint(x.load_id for x in first) and audited.isdisjoint(keys):
                yield drift, first[0]

    def _row(self, found: Drift, load: Load | None) -> dict[str, object]:
        transaction = self._transaction
        return {
            "table_name": transaction.table.id.name,
            "issue_type": found.issue.value,
            "detail": found.detail,
            "detected_at": load.extracted_at if load else transaction.started_at,
            "severity": found.severity.value,
            "column_name": found.column,
            "affected_rows": found.rows,
            "projeto": transaction.table.id.project,
            "brz_source_file": load and scrub(load.source),
            "brz_load_id": load and load.load_id,
            "run_id": transaction.run.id,
        }


def _grouped(loads: Sequence[Load]) -> list[_Copies]:
    """Runs that start together each read a new file, so its loads count as one."""
    groups: list[_Copies] = []
    latest: dict[str, tuple[object, _Copies]] = {}
    for load in sorted(loads, key=lambda load: (load.extracted_at, load.load_id)):
        file = load.delivery
        name = file.name if file else load.load_id
        read = file and (file.sha256, file.modified, file.read_as, load.drift)
        if name not in latest or latest[name][0] != read:
            groups.append([])
            latest[name] = read, groups[-1]
        latest[name][1].append(load)
    return groups


def _changes(groups: Sequence[_Copies]) -> list[tuple[Drift, list[_Copies]]]:
    """List each change once, with the loads in a row that have it."""
    changes: list[tuple[Drift, list[_Copies]]] = []
    current: dict[tuple[Issue, str | None], list[_Copies]] = {}
    for copies in groups:
        before, current = current, {}
        for drift in copies[0].drift:
            key = drift.issue, drift.column
            if drift.rows or key not in before:  # One that counts values is new in each load.
                changes.append((drift, current.setdefault(key, [])))
            current.setdefault(key, before.get(key, [])).append(copies)
    return changes
