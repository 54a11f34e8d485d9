"""Turns attempts and check results into Dagster events, one partition at a time.

`MaterializeResult` would mark a run's whole range, so the events are made by hand.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import dagster as dg

# Private. The UI shows a day's check only if it points at that day's latest materialization.
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

# Private. An output that has this key starts the steps downstream, and materializes nothing.
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.days import day_of, now
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.assets.check_results import Result, results_of
from lavoro_lake.orchestration.assets.markdown import plain
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.orchestration.runtime.event_batches import stored_together
from lavoro_lake.records.attempt import Attempt

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation | dg.AssetObservation


class Events:
    """Makes the events of one run. Each must have been reported before the next is asked for."""

    def __init__(self, instance: dg.DagsterInstance, catalog: Catalog) -> None:
        self._instance = instance
        self._catalog = catalog
        self._targets: dict[AnyTable, dict[date, Target | None]] = {}

    def has_partition(self, day: date) -> bool:
        """A day that was published in advance is reported by the daily load that follows it."""
        return day <= day_of(now(), self._catalog.home.settings.timezone)

    def of_commit(self, attempts: Sequence[Attempt]) -> Iterator[Event]:
        """Report one commit, whose attempts are all of one table."""
        table = self._catalog.tables[attempts[0].table]
        published = [a for a in attempts if a.state.is_good and self.has_partition(a.day)]
        with stored_together(self._instance):
            for attempt in published:
                self._targets.get(table, {}).pop(attempt.day, None)
                yield dg.AssetMaterialization(
                    key_of(table.id),
                    description=plain(attempt.message) or None,
                    partition=attempt.day.isoformat(),
                    metadata=_metadata(table, attempt),
                )
        results = {a.day: results_of(self._catalog, table, a) for a in attempts}
        yield from self.of_days(table, results)

    def of_days(self, table: AnyTable, results: Mapping[date, Sequence[Result]]) -> Iterator[Event]:
        results = {day: own for day, own in results.items() if self.has_partition(day)}
        targets = self._latest_materializations(table, results)
        with stored_together(self._instance):
            for day, own in results.items():
                yield from (_evaluation(table, result, day, targets[day]) for result in own)

    def of_table(self, table: AnyTable, result: Result) -> Event:
        """Report a result that speaks for all of the table's days."""
        return _evaluation(table, result, None, None)

    def _latest_materializations(
        self, table: AnyTable, days: Collection[date]
    ) -> Mapping[date, Target | None]:
        known = self._targets.setdefault(table, {})
        while wanted := [day.isoformat() for day in days if day not in known]:
            of_days = dg.AssetRecordsFilter(asset_key=key_of(table.id), asset_partitions=wanted)
            records = self._instance.fetch_materializations(of_days, limit=len(wanted)).records
            for record in records:
                target = Target(
                    storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
                )
                known.setdefault(date.fromisoformat(str(record.partition_key)), target)
            if len(records) < len(wanted):
                known |= {day: None for day in days if day not in known}
        return known


def bare_output(name: str) -> dg.Output[None]:
    """Let the steps that read a table start. Its days have their materializations already."""
    return dg.Output(None, name, metadata={SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True})


def _metadata(table: AnyTable, attempt: Attempt) -> dict[str, Any]:
    ledger = attempt.ledger
    # Dagster adds the partitions' rows up.
    count = "row_count" if table.declaration.repeats_rows_each_day else "partition_row_count"
    optional = {
        "rejected rows": ledger.rejected.rows,
        "filtered rows": ledger.filtered.rows,
        "source rows with no day": attempt.undated,
        "amount": float(ledger.valid.amount),  # To plot. The exact figure is in ctl.execucao.
        "missing amount": float(attempt.missing_amount),
        "missing companies": ", ".join(attempt.missing_companies),
        "note": attempt.message,
    }
    return {
        f"dagster/{count}": ledger.valid.rows,
        "state": attempt.state.value,
        "source rows": ledger.source.rows,
        **{label: value for label, value in optional.items() if value},
    }


def _evaluation(
    table: AnyTable, result: Result, day: date | None, target: Target | None
) -> dg.AssetCheckEvaluation:
    # Only a check's overview reads its description as Markdown, and it shows the whole table's.
    links = [] if day else [f"[{text.capitalize()}]({url})" for text, url in result.links.items()]
    return dg.AssetCheckEvaluation(
        asset_key=key_of(table.id),
        check_name=result.name,
        passed=result.passed,
        description="\n\n".join([plain(result.description), *links]),
        metadata=result.metadata,
        severity=dg.AssetCheckSeverity.ERROR if result.is_error else dg.AssetCheckSeverity.WARN,
        partition=day.isoformat() if day else None,
        target_materialization_data=target,
    )
