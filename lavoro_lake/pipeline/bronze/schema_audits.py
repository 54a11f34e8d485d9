"""The rows of ctl.schema_audits that a bronze commit carries."""

from collections.abc import Sequence

from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.quality.drift import news
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.records.drift import Drift
from lavoro_lake.records.manifest import Load
from lavoro_lake.warehouse.interface import Append


def schema_audits(
    transaction: Transaction, loads: Sequence[Load], failures: Sequence[Drift]
) -> list[Append]:
    """Record what stopped this intake, and what any of the table's loads found and has not told.

    It goes by the manifests, since the run that wrote one may have died before its commit.
    """
    untold = [*((found, None) for found in failures), *_untold(transaction, loads)]
    rows = [
        {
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
        for found, load in untold
    ]
    return [transaction.control.append(transaction.session, "schema_audits", rows)] if rows else []


def _untold(transaction: Transaction, loads: Sequence[Load]) -> list[tuple[Drift, Load]]:
    ordered = sorted(loads, key=lambda load: (load.extracted_at, load.load_id))
    found = [
        (drift, load)
        for place, load in enumerate(ordered)
        if load.drift
        for drift in news(load.drift, ordered[max(0, place - 1) : place])
    ]
    if not found:
        return []
    query = transaction.control.sql("audited_loads", table=transaction.table.id)
    told = {row["brz_load_id"] for row in transaction.session.rows(query)}
    return [(drift, load) for drift, load in found if load.load_id not in told]
