"""What explains a broken rule: a few of its values, and the query that lists every row."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from lavoro_lake.model.anomalies import WHOLE_ROW, unreadable_cell
from lavoro_lake.model.naming import Environment
from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.privacy import EXAMPLES, MASK, Privacy, example, privacy_of, scrubbed
from lavoro_lake.quality.rule_pass import Judged
from lavoro_lake.quality.rules import DUPLICATE
from lavoro_lake.records.control import Control
from lavoro_lake.warehouse.interface import Session
from lavoro_lake.warehouse.quoting import Sql, identifier, literal

Examples = Mapping[date, Mapping[str, Sequence[str]]]  # By day, then by rule.
_Found = Iterator[tuple[date, str, str]]


def key_of(table: AnyTable) -> Sql:
    """Spell a row's key as it may be shown."""
    privacy = privacy_of(table)
    parts = [
        literal(MASK) if privacy.masks(name) else f"COALESCE({scrubbed(identifier(name))}, '')"
        for name in table.declaration.key
        if not privacy.hides(name)
    ]
    return Sql(f"""CONCAT({", ' | ', ".join(parts) or "''"})""")


def examples_of(
    session: Session, control: Control, table: AnyTable, judged: Judged, environment: Environment
) -> Examples:
    """Fetch a few values for each day and rule. A clean range costs no statement."""
    tags = {tag for groups in judged.groups.values() for group in groups for tag in group.tags}
    if not tags:
        return {}
    privacy = privacy_of(table)
    found = list(_staged(session, control, table, judged))
    # Silver never sees the text that could not be read. Bronze keeps it.
    for driver in table.driving:
        cells = {unreadable_cell(name): name for name in driver.columns}
        if wanted := {tag: name for tag, name in cells.items() if tag in tags}:
            query = control.sql(
                "unreadable_examples",
                bronze=driver.id.relation(environment),
                days=list(judged.groups),
                reasons=list(wanted),
                limit=EXAMPLES,
            )
            found += _unreadable(session.rows(query), wanted, privacy)
    examples: dict[date, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for day, rule, value in found:
        values = examples[day][rule]
        if len(values) < EXAMPLES and example(value) not in values:
            values.append(example(value))
    return examples


def _staged(session: Session, control: Control, table: AnyTable, judged: Judged) -> _Found:
    silver = "brz_row" in table.columns
    query = control.sql(
        "examples", judged=judged.relation, key=key_of(table), silver=silver, limit=EXAMPLES
    )
    named = {rule.name for rule in judged.rules}
    for row in session.rows(query):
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
    query = control.sql("listing", execution_id=execution_id, day=day, rule=rule)
    # Without backticks, it can be pasted between double quotes in a shell.
    return " ".join(query.replace("`", "").split())
