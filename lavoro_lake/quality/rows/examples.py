"""What explains a broken rule: a few of its values, and the query that lists every row."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.anomalies import WHOLE_ROW, unreadable_cell
from lavoro_lake.model.naming import Environment, Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.privacy import EXAMPLES, MASK, Privacy, example, privacy_of, scrubbed
from lavoro_lake.quality.rows.rule_pass import Judged
from lavoro_lake.quality.rows.rules import DUPLICATE
from lavoro_lake.records.ctl.control import Control
from lavoro_lake.warehouse.interface import Deferred, Session
from lavoro_lake.warehouse.quoting import Sql, identifier, literal

Examples = Mapping[date, Mapping[str, Sequence[str]]]  # By day, then by rule.
_Found = Iterator[tuple[date, str, str]]


def key_of(table: AnyTable) -> Sql:
    """Write the SQL for a row's key as it may be shown."""
    privacy = privacy_of(table)
    parts = [
        literal(MASK) if privacy.masks(name) else f"COALESCE({scrubbed(identifier(name))}, '')"
        for name in table.declaration.key
        if not privacy.hides(name)
    ]
    return Sql(f"""CONCAT({", ' | ', ".join(parts) or "''"})""")


class RuleExamples:
    """A few values for each day and broken rule. The queries are deferred."""

    def __init__(
        self,
        session: Session,
        control: Control,
        table: AnyTable,
        judged: Judged,
        days: Sequence[date],
        environment: Environment,
    ) -> None:
        self._table = table
        self._judged = judged
        query = control.sql(
            "quality/rows/examples",
            judged=judged.relation,
            key=key_of(table),
            silver=audit.ROW in table.columns,
            limit=EXAMPLES,
        )
        self._staged = session.defer(query, ["file", "line", "row_key"])
        # Silver never sees the text that could not be read. Bronze keeps it.
        self._in_bronze: list[tuple[Mapping[str, str], Deferred]] = []
        for driver in table.driving:
            bronze = driver.id.relation(environment)
            if driver.id.layer is Layer.BRONZE and session.columns(bronze):
                cells = {unreadable_cell(name): name for name in driver.columns}
                query = control.sql(
                    "quality/rows/unreadable_examples",
                    bronze=bronze,
                    days=days,
                    reasons=list(cells),
                    limit=EXAMPLES,
                )
                self._in_bronze.append((cells, session.defer(query, ["brz_anomaly_value"])))

    def by_day(self) -> Examples:
        if not (broken := self._judged.broken_rules):
            return {}
        found = list(self._of_staged_rows())
        for cells, values in self._in_bronze:
            if not broken.isdisjoint(cells):
                found += _unreadable(values.rows, cells, privacy_of(self._table))
        examples: dict[date, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for day, rule, value in found:
            shown = examples[day][rule]
            if len(shown) < EXAMPLES and example(value) not in shown:
                shown.append(example(value))
        return examples

    def _of_staged_rows(self) -> _Found:
        named = {rule.name for rule in self._judged.rules}
        for row in self._staged.rows:
            values = json.loads(row["_values"] or "{}")
            for rule in {*(row["_broken"] or "").split(), row["_reason"]} - {None}:
                if rule in WHOLE_ROW:
                    yield row["_day"], rule, f"line {row['line']} of {row['file']}"
                elif values.get(rule) is not None:
                    yield row["_day"], rule, values[rule]
                elif rule in named or rule == DUPLICATE:
                    yield row["_day"], rule, f"key {row['row_key']}"


def _unreadable(
    rows: Sequence[Mapping[str, date | str]], columns: Mapping[str, str], privacy: Privacy
) -> _Found:
    for row in rows:
        day, reason = row["brz_day"], str(row["brz_anomaly"])
        assert isinstance(day, date)
        private = columns[reason].lower() in privacy.pii | privacy.hidden
        yield day, reason, MASK if private else str(row["brz_anomaly_value"])


def listing(control: Control, execution_id: str, day: date, rule: str) -> str:
    """Write the query for every row of one attempt that broke a rule, held or not."""
    query = control.sql("quality/rows/listing", execution_id=execution_id, day=day, rule=rule)
    # Without backticks, it can be pasted between double quotes in a shell.
    return " ".join(query.replace("`", "").split())
