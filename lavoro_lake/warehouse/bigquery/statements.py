"""The SQL that wraps the pipeline's queries on their way to BigQuery."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from lavoro_lake.model.naming import Relation
from lavoro_lake.warehouse.arrow_types import type_of_arrow
from lavoro_lake.warehouse.interface import Change, Replace
from lavoro_lake.warehouse.quoting import Sql, identifier, literal

# The job's error message contains the text that ERROR() was given.
GUARD_FAILED = "lavoro_guard_failed"
ALREADY_COMMITTED = "lavoro_already_committed"
_REMEMBERED_CHARACTERS = 4000  # About 120 commit ids.
# A script may have a million characters, and one commit appends to several tables.
_INLINE_CHARACTERS = 100_000


def create_scratch(scratch: Relation, select: str) -> str:
    return f"CREATE OR REPLACE TABLE {literal(scratch)} AS\n{select}"


def combined(selects: Sequence[str]) -> str:
    """Join queries into one. Each has a STRUCT column of its own, NULL in the others' rows."""

    def part(own: int) -> str:
        places = range(len(selects))
        columns = ", ".join(f"{'_row' if n == own else 'NULL'} AS result_{n}" for n in places)
        return f"SELECT {columns} FROM (\n{selects[own]}\n) AS _row"

    return "\nUNION ALL\n".join(map(part, range(len(selects))))


def constant_rows(rows: pa.Table) -> Sql | None:
    """Write rows as constants, unless they are too many for the text of a query."""
    if not rows or rows.nbytes > _INLINE_CHARACTERS:
        return None
    nulls = {field.name: f"CAST(NULL AS {type_of_arrow(field.type)})" for field in rows.schema}

    def struct(row: dict[str, object]) -> str:
        values = {name: nulls[name] if v is None else literal(v) for name, v in row.items()}
        return f"STRUCT({', '.join(f'{v} AS {identifier(name)}' for name, v in values.items())})"

    structs = ",\n".join(map(struct, rows.to_pylist()))
    query = Sql(f"(SELECT * FROM UNNEST([{structs}]))")
    return query if len(query) <= _INLINE_CHARACTERS else None


def create_view(view: Relation, select: str) -> str:
    return f"CREATE OR REPLACE VIEW {literal(view)} AS\n{select}"


def create_lock(lock: Relation) -> str:
    """Make the table and its one row at once, so that no commit finds nothing to update."""
    return f"CREATE TABLE IF NOT EXISTS {literal(lock)} AS SELECT '' AS commits"


def refill_lock(lock: Relation) -> str:
    return f"INSERT INTO {literal(lock)} (commits) VALUES ('')"


def transaction(changes: Sequence[Change], guard: str, lock: Relation, commit_id: str) -> list[str]:
    """List the steps that make every change or none, and that are safe to send twice.

    Under snapshot isolation two transactions could both find the guard true, and BigQuery lets
    both commit if they only append. It cancels one of two that update the same table, so each
    updates its table's lock. An input needs no lock: it never reads what is built from it, so
    the result is the same as if it had committed just afterwards.

    The lock's UPDATE also tests the guard, and whether this commit was already made.
    """
    mark = literal(commit_id)
    marked = f"SUBSTR(CONCAT({mark}, ' ', commits), 1, {_REMEMBERED_CHARACTERS})"
    return [
        "BEGIN TRANSACTION",
        f"UPDATE {literal(lock)} SET commits = CASE\n"
        f"WHEN STRPOS(commits, {mark}) > 0 THEN ERROR({literal(ALREADY_COMMITTED)})\n"
        f"WHEN (\n{guard}\n) THEN {marked}\n"
        f"ELSE ERROR({literal(GUARD_FAILED)}) END WHERE TRUE",
        *(statement for change in changes for statement in _statements(change)),
        "COMMIT TRANSACTION",
    ]


def script(statements: Sequence[str]) -> str:
    return "".join(f"{statement};\n" for statement in statements)


def _statements(change: Change) -> Iterator[str]:
    # One MERGE could do both, but the emulator cannot run it inside a transaction to test it.
    table = literal(change.target)
    if isinstance(change, Replace) and change.deletes:
        # The days are constants, so BigQuery drops those partitions and reads no other.
        scope = f"{identifier(change.day)} IN {literal(change.days)}" if change.day else "TRUE"
        yield f"DELETE FROM {table} WHERE {scope}"
    columns = ", ".join(map(identifier, change.columns))
    yield f"INSERT INTO {table} ({columns})\n{change.select}\n"
