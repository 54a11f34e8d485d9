"""Stages a silver or gold template's rows, for a run to judge or for a rebuild to put back."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import partial

from lavoro_lake.model.anomalies import WHOLE_ROW
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Relation
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.pipeline.transform.duplicates import Deduplicated
from lavoro_lake.pipeline.transform.inputs import resolve
from lavoro_lake.quality.rows.conform import conform
from lavoro_lake.quality.rows.examples import key_of
from lavoro_lake.quality.rows.rule_pass import Judged, judge
from lavoro_lake.quality.rows.rules import DUPLICATE, Rules
from lavoro_lake.records.ctl.schemas import TABLES
from lavoro_lake.status.planner import Planner
from lavoro_lake.warehouse.interface import Append
from lavoro_lake.warehouse.quoting import Sql

Instants = Mapping[date, datetime | None]


def stage_days(
    transaction: Transaction, planner: Planner, rules: Rules, extracted_at: Instants
) -> Judged:
    lake, table, session = transaction.lake, transaction.table, transaction.session
    days = list(extracted_at)
    query = lake.catalog.render(table, days, partial(resolve, transaction, planner, days))
    stamp = lake.control.sql(
        "pipeline/transform/extracted_at", instants=extracted_at, default=transaction.started_at
    )
    return judge(session, lake.control, table, query, rules.rows, stamp)


def require_own_days(table: AnyTable, judged: Judged, days: Sequence[date]) -> None:
    if stray := judged.groups.keys() - set(days):
        raise UsageError(
            f"The template of {table.id} returns rows whose {table.day_column} is "
            f"{next(iter(stray)) or 'NULL'}, which is not a day being built. A row belongs to the "
            f"day of its inputs; with history, keep only `{table.day_column} IN {{{{ days }}}}`."
        )


def require_buildable(transaction: Transaction) -> None:
    """Check, without reading a row, that the template gives the contract's columns."""
    lake, table, session = transaction.lake, transaction.table, transaction.session
    days = [lake.settings.start_date]
    query = lake.catalog.render(
        table, days, partial(resolve, transaction, transaction.planner_for(days), days)
    )
    types = {name: session.stored_type(c.type) for name, c in table.declaration.columns.items()}
    conform(table, session.describe(query), types)


def valid_rows(transaction: Transaction, judged: Relation, days: Sequence[date]) -> Sql:
    columns = list(transaction.table.columns)
    return transaction.control.sql(
        "pipeline/transform/valid", judged=judged, columns=columns, days=days
    )


def rule_failures(transaction: Transaction, rows: Deduplicated, days: Sequence[date]) -> Append:
    """Return the rows of ctl.ocorrencias for these days, and for those that they restate."""
    table, control = transaction.table, transaction.control
    columns = list(TABLES["ocorrencias"][1])
    select = control.sql(
        "pipeline/transform/rule_failures",
        judged=rows.relation,
        table=table.id,
        key=key_of(table),
        duplicate=DUPLICATE,
        not_records=WHOLE_ROW,
        amount=table.declaration.amount,
        execution_id=transaction.id,
        days=[*days, *rows.restated],
        restated=rows.restated,
        columns=columns,
    )
    return Append(control.relation("ocorrencias"), columns, select)
