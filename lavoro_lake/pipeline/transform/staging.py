"""Stages a silver or gold template's rows, for a run to judge or for a rebuild to put back."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import partial

from lavoro_lake.model.anomalies import WHOLE_ROW
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline import storage
from lavoro_lake.pipeline.election import Election
from lavoro_lake.pipeline.inputs import resolve
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.quality import offences
from lavoro_lake.quality.rule_pass import Judged, judge
from lavoro_lake.quality.rules import DUPLICATE, Rules
from lavoro_lake.records.control_schemas import TABLES
from lavoro_lake.warehouse.interface import Append

Instants = Mapping[date, datetime | None]


def divided(lake: Lake, table: AnyTable, rows: Mapping[date, int]) -> list[list[date]]:
    """Divide the days so that memory does not grow with their rows. A day is never divided."""
    room = lake.warehouse.cells_at_once / len(table.columns)
    parts: list[list[date]] = [[]]
    held = 0
    for day, count in rows.items():
        if held and held + count > room:
            parts.append([])
            held = 0
        parts[-1].append(day)
        held += count
    return parts


def stage_days(
    transaction: Transaction, planner: Planner, rules: Rules, extracted_at: Instants
) -> Judged:
    lake, table, session = transaction.lake, transaction.table, transaction.session
    days = list(extracted_at)
    storage.prepare(transaction)
    query = lake.catalog.render(table, days, partial(resolve, transaction, planner, days))
    stamp = lake.control.sql("extracted_at", instants=extracted_at, default=transaction.started_at)
    judged = judge(session, lake.control, table, query, rules.rows, stamp)
    if stray := judged.groups.keys() - set(days):
        raise UsageError(
            f"The template of {table.id} returns rows whose {table.day_column} is "
            f"{next(iter(stray)) or 'NULL'}, which is not a day being built. A row belongs to the "
            f"day of its inputs; with history, keep only `{table.day_column} IN {{{{ days }}}}`."
        )
    return judged


def offences_of(transaction: Transaction, election: Election, days: Sequence[date]) -> Append:
    """Give the rows of ctl.ocorrencias for these days, and for those that they restate."""
    table, control = transaction.table, transaction.control
    columns = list(TABLES["ocorrencias"][1])
    select = control.sql(
        "offences",
        judged=election.rows,
        table=table.id,
        key=offences.key_of(table),
        duplicate=DUPLICATE,
        not_records=WHOLE_ROW,
        amount=table.declaration.amount,
        execution_id=transaction.id,
        days=[*days, *election.restated],
        restated=election.restated,
        columns=columns,
    )
    return Append(control.relation("ocorrencias"), columns, select)
