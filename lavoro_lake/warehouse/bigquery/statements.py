"""The SQL that wraps the pipeline's queries on their way to BigQuery."""

from collections.abc import Iterator, Sequence

from lavoro_lake.model.naming import Relation
from lavoro_lake.warehouse.interface import Append, Replace
from lavoro_lake.warehouse.quoting import identifier, literal

# A failed ASSERT gives its description as the job's error.
GUARD_FAILED = "lavoro_guard_failed"
ALREADY_COMMITTED = "lavoro_already_committed"
_REMEMBERED_CHARACTERS = 4000  # About 120 commit ids.


def create_scratch(scratch: Relation, select: str) -> str:
    return f"CREATE OR REPLACE TABLE {literal(scratch)} AS\n{select}"


def count(relation: Relation) -> str:
    return f"SELECT COUNT(*) AS total FROM {literal(relation)}"


def amended(staged: Relation, changed: Relation, key: Sequence[str]) -> str:
    same = " AND ".join(f"kept.{name} = changed.{name}" for name in map(identifier, key))
    return (
        f"SELECT * FROM {literal(staged)} AS kept\n"
        f"WHERE NOT EXISTS (SELECT 1 FROM {literal(changed)} AS changed WHERE {same})\n"
        f"UNION ALL\nSELECT * FROM {literal(changed)}"
    )


def create_view(view: Relation, select: str) -> str:
    return f"CREATE OR REPLACE VIEW {literal(view)} AS\n{select}"


def create_lock(lock: Relation) -> str:
    """Make the table and its one row at once, so that no commit finds nothing to update."""
    return f"CREATE TABLE IF NOT EXISTS {literal(lock)} AS SELECT '' AS commits"


def transaction(
    changes: Sequence[Append | Replace], guard: str, lock: Relation, commit_id: str
) -> list[str]:
    """List the steps that make every change or none, and that are safe to send twice.

    Under snapshot isolation two transactions could both find the guard true, and BigQuery lets
    both commit if they only append. It cancels one of two that update the same table, so each
    updates its table's lock. An input needs no lock: it never reads what is built from it, so
    the result is that of its having committed just after.
    """
    table, mark = literal(lock), literal(commit_id)
    return [
        "BEGIN TRANSACTION",
        f"ASSERT NOT EXISTS (SELECT 1 FROM {table} WHERE STRPOS(commits, {mark}) > 0) "
        f"AS {literal(ALREADY_COMMITTED)}",
        f"ASSERT (\n{guard}\n) AS {literal(GUARD_FAILED)}",
        f"UPDATE {table} "
        f"SET commits = SUBSTR(CONCAT({mark}, ' ', commits), 1, {_REMEMBERED_CHARACTERS}) "
        "WHERE TRUE",
        *(statement for change in changes for statement in _statements(change)),
        "COMMIT TRANSACTION",
    ]


def script(statements: Sequence[str]) -> str:
    return "".join(f"{statement};\n" for statement in statements)


def _statements(change: Append | Replace) -> Iterator[str]:
    table = literal(change.target)
    if isinstance(change, Replace):
        # The days are constants, so BigQuery drops those partitions and reads no other.
        scope = f"{identifier(change.day)} IN {literal(change.days)}" if change.day else "TRUE"
        yield f"DELETE FROM {table} WHERE {scope}"
    columns = ", ".join(map(identifier, change.columns))
    yield f"INSERT INTO {table} ({columns})\n{change.select}\n"
