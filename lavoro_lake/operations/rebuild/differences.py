"""Puts back the differences that reconciliation found, and with them their doubts."""

from lavoro_lake.lake import Lake
from lavoro_lake.model.naming import TableId
from lavoro_lake.records.files.differences import COMPARISONS, DIFFERENCES, kept_differences


def restore_differences(lake: Lake, table: TableId) -> bool:
    """Return whether the warehouse had lost any."""
    control = lake.control
    if not (kept := list(kept_differences(lake.bronze, table))):
        return False
    with lake.warehouse.writer(table) as session:
        control.ensure(session)
        listed = session.rows(control.sql("operations/rebuild/stored_differences", table=table))
        stored = {row["comparacao_id"] for row in listed}
        if lost := [c for c in kept if c.rows(COMPARISONS)[0]["comparacao_id"] not in stored]:
            changes = [
                control.append(session, name, [row for each in lost for row in each.rows(name)])
                for name in (COMPARISONS, DIFFERENCES)
            ]
            session.commit(changes, "SELECT TRUE")
    return bool(lost)
