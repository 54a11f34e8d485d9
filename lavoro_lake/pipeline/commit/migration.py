"""What a changed contract may do to a stored table: add columns, and nothing else.

The days built before a column was added are stale, since each records the shape that it was built
in. Any other change waits for `lavoro rebuild --accept-changes`, which starts again from bronze.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lavoro_lake.lake import Lake
from lavoro_lake.model.days import now
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.model.kinds import VIEW
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.records.ctl.shapes import SHAPES, RecordedShape, Shape, defer_shape, shape_of
from lavoro_lake.records.ctl.table_rows import naming
from lavoro_lake.records.files.closes import closes_in_force
from lavoro_lake.warehouse.interface import Schema, Session


def losses(stored: Shape, declared: Shape) -> Iterator[str]:
    """Say each way in which the stored rows would not survive the declaration."""
    if stored.kind != declared.kind:
        yield f"its kind was {stored.kind} and is now {declared.kind}"
    elif stored.kind == VIEW:
        return
    if stored.key != declared.key:
        yield f"its key was ({', '.join(stored.key)}) and is now ({', '.join(declared.key)})"
    if stored.day != declared.day:
        yield f"its day was {stored.day} and is now {declared.day}"
    for name, kind in stored.columns.items():
        if name not in declared.columns:
            yield f"{name} is stored and no longer declared"
        elif kind != declared.columns[name]:
            yield f"{name} is stored as {kind} and declared as {declared.columns[name]}"


def refusal(lake: Lake, session: Session, table: AnyTable) -> str | None:
    """Explain why the table cannot follow its contract, if it cannot."""
    exists = lake.control.exists(session, SHAPES)
    rows = defer_shape(lake.control, session, table.id).rows if exists else []
    return _refusal(lake, session, table, RecordedShape.of_rows(rows).shape)


def migrate(transaction: Transaction, schemas: Sequence[Schema]) -> None:
    """Create the transaction's tables or add their new columns, or refuse to touch them."""
    lake, session, table = transaction.lake, transaction.session, transaction.table
    recorded, revision = transaction.recorded_shape.shape, transaction.recorded_shape.revision + 1
    if recorded != shape_of(table):
        require_closes_fit(lake, table)
    if refused := _refusal(lake, session, table, recorded):
        raise UsageError(refused)
    for schema in schemas:
        session.ensure_table(schema)
    if recorded != shape_of(table):
        when = {"revisao": revision, "registrada_em": now(), "run_id": transaction.run.id}
        row = naming(table.id) | shape_of(table).row() | when
        session.commit([lake.control.append(session, SHAPES, [row])], "SELECT TRUE")
        transaction.recorded_shape = RecordedShape(revision, shape_of(table))


def require_not_dropped(transaction: Transaction, table: AnyTable) -> None:
    """Refuse to put an empty table in the place of one that somebody has dropped."""
    lake, session = transaction.lake, transaction.session
    if session.columns(lake.relation(table)):
        return
    states = lake.control.states(session, [table.id]).get(table.id, {})
    if any(state.published and state.published.ledger.valid.rows for state in states.values()):
        raise LakeError(
            f"{lake.relation(table)} has published days, and is gone from the warehouse. "
            "`lavoro rebuild` restores it from the bronze folder."
        )


def require_closes_fit(lake: Lake, table: AnyTable) -> None:
    """A closed month cannot be built again, so its columns may only be added to or widened."""
    if not table.declaration.keeps_closed_months:
        return
    declared = {name: column.type for name, column in table.columns.items()}
    for month, closes in sorted(closes_in_force(lake.bronze, table.id).items()):
        lost = dict.fromkeys(
            f"{name} as {kind}"
            for close in closes.values()
            for name, kind in close.columns.items()
            if name not in declared or not can_hold(declared[name], kind)
        )
        if lost:
            raise UsageError(
                f"{table.id} closed {month} with {', '.join(lost)}, which its contract could no "
                "longer hold. Undo the change, or let this table keep its earlier contract: "
                "docs/upgrading.md shows how."
            )


def can_hold(wide: str, narrow: str) -> bool:
    """Tell whether every value of one type is a value of the other."""
    room, need = _digits(wide), _digits(narrow)
    if room and need and wide != "INT64":
        return room[0] >= need[0] and room[1] >= need[1]
    return wide == narrow


def _digits(kind: str) -> tuple[int, int] | None:
    """Return the digits of an exact number, before its point and after."""
    if found := re.fullmatch(r"NUMERIC\((\d+)(?:, *(\d+))?\)", kind):
        scale = int(found[2] or 0)
        return int(found[1]) - scale, scale
    return {"INT64": (19, 0), "NUMERIC": (29, 9)}.get(kind)


def _refusal(lake: Lake, session: Session, table: AnyTable, recorded: Shape | None) -> str | None:
    found = session.columns(lake.relation(table))
    if not found:
        return None
    declared = shape_of(table)
    # A column that somebody added in the warehouse itself is theirs.
    columns = {
        name.lower(): kind
        for name, kind in found.items()
        if not recorded or name.lower() in recorded.columns or name.lower() in declared.columns
    }
    spelled = {name: session.stored_type(kind) for name, kind in declared.columns.items()}
    stored = replace(recorded or declared, columns=columns)
    if not (lost := list(losses(stored, replace(declared, columns=spelled)))):
        return None
    return (
        f"The contract of {table.id} has changed in a way that could lose data: "
        f"{'; '.join(lost)}. The stored table is as it was. Undo the change, or build the table "
        "again from bronze with `lavoro rebuild --accept-changes`."
    )
