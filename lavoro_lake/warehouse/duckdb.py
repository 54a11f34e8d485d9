"""The embedded warehouse: one DuckDB file, which processes take turns to open."""

import glob
import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem
from sqlglot import exp

from lavoro_lake.model.errors import WarehouseError
from lavoro_lake.model.naming import Relation, TableId
from lavoro_lake.warehouse import dialect, duckdb_file
from lavoro_lake.warehouse.dialect.cache import CACHE, key_of, remove_unused
from lavoro_lake.warehouse.duckdb_kept import KeptFile, SharedBySessions
from lavoro_lake.warehouse.interface import (
    BadValueError,
    Change,
    ConflictError,
    Replace,
    Schema,
    Session,
    Warehouse,
)
from lavoro_lake.warehouse.quoting import Sql, literal

_BATCH_ROWS = 100_000
_SPARING = "SET memory_limit = '450MB'; SET threads = 2"  # Each thread needs memory of its own.
_DEFINITIONS = "CREATE TABLE IF NOT EXISTS _definitions (name TEXT PRIMARY KEY, digest TEXT)"


class DuckDBWarehouse(Warehouse):
    kind = "duckdb"
    cells_at_once = 20_000_000  # About 400 MiB while they are staged.
    tables_at_once = 2  # DuckDB plans one table's query while Python works on the other.

    def __init__(
        self, path: Path, lock_timeout: float, config: Mapping[str, Any] = duckdb_file.CONFIG
    ) -> None:
        self.path = path
        self.lock_timeout = lock_timeout
        self.config = config
        self._kept: KeptFile | None = None
        self._cache = path.parent / "cache" / "queries"

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        earlier = self._kept
        self._kept = kept = earlier or KeptFile(self.path, self.lock_timeout, self.config)
        try:
            yield
        finally:
            self._kept = earlier
            kept.close()
        remove_unused(self._cache)

    @contextmanager
    def writer(self, table: TableId) -> Iterator[Session]:
        with self._session(f"writing {table}", read_only=False) as session:
            yield session

    @contextmanager
    def reader(self) -> Iterator[Session]:
        with self._session("reading", read_only=True) as session:
            yield session

    @contextmanager
    def scratch(self, *, at_length: bool = False) -> Iterator[Session]:
        with ExitStack() as stack:
            path = self.path
            if at_length:
                path = stack.enter_context(duckdb_file.copied(path, self.lock_timeout))
            own = DuckDBWarehouse(path, self.lock_timeout, self.config)
            yield stack.enter_context(own._session("building days aside", read_only=False))

    @contextmanager
    def _session(self, purpose: str, *, read_only: bool) -> Iterator[Session]:
        with _explained(), ExitStack() as stack:
            kept = self._kept
            # A run that has only read must not create the file, nor change it.
            if kept and (kept.has_written or not read_only):
                connection, shared = stack.enter_context(kept.connect(purpose))
            else:
                own = duckdb_file.connect(
                    self.path,
                    purpose,
                    read_only=read_only,
                    timeout=self.lock_timeout,
                    config=self.config,
                )
                connection, shared = stack.enter_context(own), SharedBySessions()
                if read_only:
                    connection.execute("SET enable_external_access = false")
            dialect.prepare(connection)
            # Only the lake's own queries go to the folder. A person's may name somebody.
            yield _DuckDBSession(connection, stack, self._cache if kept else None, shared)


class _DuckDBSession(Session):
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        readers: ExitStack,
        cache: Path | None,
        shared: SharedBySessions,
    ) -> None:
        super().__init__()
        self._cache = cache
        self._readers = readers  # One that is left half read would keep the file locked.
        self._connection = connection
        self._shared = shared
        self._staged: dict[Relation, Mapping[str, str]] = {}
        self._scratch = (Relation("temp", f"stage_{number}") for number in itertools.count())

    def stream(self, select: str) -> Iterator[pa.RecordBatch]:
        with _explained():
            reader = self._connection.sql(self._translate(select)).to_arrow_reader(_BATCH_ROWS)
            self._readers.callback(reader.close)
            # From Python's lists, even empty ones, pyarrow would first import pandas.
            empty = [pa.nulls(0, kind) for kind in reader.schema.types]
            yield pa.RecordBatch.from_arrays(empty, schema=reader.schema)
            yield from reader

    def columns(self, relation: Relation) -> Mapping[str, str] | None:
        return self._typed(relation, dialect.bigquery_type)

    def has_view(self, relation: Relation) -> bool:
        # From the catalog, since describing a view plans its whole query.
        name = f"schema_name = {_text(relation.dataset)} AND view_name = {_text(relation.name)}"
        return bool(self._execute(f"SELECT 1 FROM duckdb_views() WHERE {name}").fetchall())

    def view_text(self, relation: Relation) -> str:
        name = f"LOWER(schema_name || '.' || view_name) = {_text(str(relation).lower())}"
        found = self._execute(f"SELECT sql FROM duckdb_views() WHERE {name}").fetchall()
        return " ".join(text for (text,) in found)

    def describe(self, select: str) -> Mapping[str, str]:
        # Binding a long template takes DuckDB a third as long as running it on a small day.
        translation = self._translation(select)
        key = translation.key and key_of("types", translation.key)
        if not (types := key and CACHE.get(key, self._cache)):
            types = _types(self._execute(f"DESCRIBE {translation.sql}").fetchall())
            if key:
                CACHE.put(key, types, self._cache)
        return {name: dialect.bigquery_type(kind) for name, kind in types.items()}

    def stored_type(self, declared: str) -> str:
        return dialect.bigquery_type(str(self._connection.sqltype(dialect.duckdb_type(declared))))

    def ensure_table(self, schema: Schema) -> None:
        table = _name(schema.relation)
        stored = {name.lower() for name in self.columns(schema.relation) or ()}
        missing = [
            f"{_quote(name)} {dialect.duckdb_type(kind)}"
            for name, kind in schema.types.items()
            if name.lower() not in stored
        ]
        # Two views that are built side by side may both create the table that they read.
        if not stored:
            columns = ", ".join(missing)
            self._create(schema.relation, f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        else:
            for column in missing:
                self._alter(f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS {column}")
        if missing or not self._is_defined(schema):
            self._finish(schema, "TABLE")

    def ensure_view(self, schema: Schema, select: str) -> None:
        if self._is_defined(schema, select) and self.has_view(schema.relation):
            return
        view = _name(schema.relation)
        self._create(schema.relation, f"CREATE OR REPLACE VIEW {view} AS {self._translate(select)}")
        self._finish(schema, "VIEW", select)

    def drop(self, relation: Relation) -> None:
        found = self._connection.execute(
            "SELECT IF(table_type = 'VIEW', 'VIEW', 'TABLE') FROM information_schema.tables "
            "WHERE table_schema = ? AND table_name = ?",
            [relation.dataset, relation.name],
        )
        for (kind,) in found.fetchall():
            self._alter(f"DROP {kind} {_name(relation)}")

    def stage(self, select: str) -> Relation:
        scratch = next(self._scratch)
        self._execute(f"CREATE TEMP TABLE {scratch.name} AS {self._translate(select)}")
        return scratch

    def stage_ranked(self, select: Sql, rank: Callable[[Sql], Sql], key: Sequence[str]) -> Relation:
        staged, repeated = self.stage(select), next(self._scratch)
        names = ", ".join(map(_quote, key))
        keys = f"SELECT {names} FROM {staged.name} GROUP BY ALL HAVING COUNT(*) > 1"
        found = self._execute(
            f"CREATE TEMP TABLE {repeated.name} AS "
            f"FROM {staged.name} SEMI JOIN ({keys}) USING ({names})"
        )
        if found.fetchall() != [(0,)]:
            ranked = self._translate(rank(Sql(f"SELECT * FROM {literal(repeated)}")))
            same = " AND ".join(f"kept.{name} = moved.{name}" for name in map(_quote, key))
            self._execute(
                f"DELETE FROM {staged.name} AS kept USING {repeated.name} AS moved WHERE {same}; "
                f"INSERT INTO {staged.name} {ranked}"
            )
        return staged

    def stage_empty(self, types: Mapping[str, str]) -> Relation:
        scratch = next(self._scratch)
        columns = (f"{_quote(name)} {dialect.duckdb_type(kind)}" for name, kind in types.items())
        self._execute(f"CREATE TEMP TABLE {scratch.name} ({', '.join(columns)})")
        return scratch

    def free(self, staged: Relation) -> None:
        self._execute(f"DROP TABLE {_name(staged)}")

    def spare_memory(self) -> None:
        ((threads,),) = self._execute("SELECT current_setting('threads')").fetchall()

        def restore() -> None:
            """The engine outlives the session, unless it has failed."""
            with suppress(duckdb.Error):
                # RESET alone may change the setting, and not the limit in force.
                usual = "RESET memory_limit; SELECT current_setting('memory_limit')"
                ((memory,),) = self._connection.execute(usual).fetchall()
                self._connection.execute(f"SET memory_limit = '{memory}'; SET threads = {threads}")

        self._readers.callback(restore)
        self._execute(_SPARING)

    def stage_rows(self, rows: pa.Table) -> Relation:
        scratch = next(self._scratch)
        self._connection.register(scratch.name, rows)
        return scratch

    def stage_parquet(self, filesystem: AbstractFileSystem, paths: Sequence[str]) -> Relation:
        if not isinstance(filesystem, LocalFileSystem):
            paths = [filesystem.unstrip_protocol(path) for path in paths]
            self._register(filesystem, paths[0].split("://")[0])
        scratch = next(self._scratch)
        files = ", ".join(_text(glob.escape(path)) for path in paths)
        # Without union_by_name, decimals are rounded to the scale of the first file.
        self._execute(
            f"CREATE TEMP VIEW {scratch.name} AS "
            f"FROM read_parquet([{files}], hive_partitioning = false, union_by_name = true)"
        )
        return scratch

    def commit(self, changes: Sequence[Change], guard: str) -> None:
        statements = [statement for change in changes for statement in self._statements(change)]
        guard = dialect.translate(guard, self._held_types).sql  # No later run has the same one.
        with self._shared.writing:
            if self._execute(guard).fetchall() != [(True,)]:
                raise ConflictError("Another run published these days first.")
            self._execute("BEGIN")
            try:
                for statement in statements:
                    self._execute(statement)
            except BaseException:
                self._connection.rollback()
                raise
            self._execute("COMMIT")

    def _register(self, filesystem: AbstractFileSystem, protocol: str) -> None:
        """Once in a turn, since another session may be reading through it."""
        with self._shared.writing:
            if self._shared.filesystems.get(protocol) is not filesystem:
                # The engine outlives a turn, and an earlier one's may have other settings.
                if self._connection.filesystem_is_registered(protocol):
                    self._connection.unregister_filesystem(protocol)
                self._connection.register_filesystem(filesystem)
                self._shared.filesystems[protocol] = filesystem

    def _typed(self, relation: Relation, spell: Callable[[str], str]) -> dict[str, str] | None:
        known = self._staged if relation.dataset == "temp" else self._shared.columns
        if relation not in known:
            try:
                found = self._connection.execute(f"DESCRIBE {_name(relation)}").fetchall()
            except (duckdb.CatalogException, duckdb.BinderException):
                return None  # Or a view that names a column which its table has lost.
            known[relation] = _types(found)
        return {name: spell(kind) for name, kind in known[relation].items()}

    def _held_types(self, dataset: str, name: str) -> dict[str, str] | None:
        return self._typed(Relation(dataset, name), dialect.held_type)

    def _statements(self, change: Change) -> Iterator[str]:
        table = _name(change.target)
        if isinstance(change, Replace) and change.deletes:
            days = ", ".join(f"DATE '{day}'" for day in change.days)
            where = f" WHERE {_quote(change.day)} IN ({days})" if change.day else ""
            yield f"DELETE FROM {table}{where}"
        columns = ", ".join(map(_quote, change.columns))
        yield f"INSERT INTO {table} ({columns}) {self._translate(change.select)}"

    def _create(self, relation: Relation, statement: str) -> None:
        self._alter(f"CREATE SCHEMA IF NOT EXISTS {_quote(relation.dataset)}; {statement}")

    def _alter(self, statement: str) -> None:
        with self._shared.writing:
            self._execute(statement)
            # The views over it change too. What another thread is describing goes to the old dict.
            self._shared.columns = {}

    def _is_defined(self, schema: Schema, select: str = "") -> bool:
        """Each run asks for each table and view, and defining one costs more than a small load."""
        name, digest = _definition(schema, select)
        known = self._shared.definitions
        if name not in known:
            with self._shared.writing:
                known.update(self._execute(f"{_DEFINITIONS}; FROM _definitions").fetchall())
        return known.get(name) == digest

    def _finish(self, schema: Schema, kind: str, select: str = "") -> None:
        """Write the descriptions, and note that this definition is in place."""
        name = _name(schema.relation)
        statements = [
            f"COMMENT ON COLUMN {name}.{_quote(column)} IS {_text(text)}"
            if column
            else f"COMMENT ON {kind} {name} IS {_text(text)}"
            for column, text in {"": schema.description, **schema.descriptions}.items()
            if text
        ]
        key, digest = _definition(schema, select)
        noted = f"INSERT OR REPLACE INTO _definitions VALUES ({_text(key)}, {_text(digest)})"
        with self._shared.writing:
            self._execute("; ".join(["BEGIN", _DEFINITIONS, *statements, noted, "COMMIT"]))
            self._shared.definitions[key] = digest

    def _translate(self, select: str) -> str:
        return self._translation(select).sql

    def _translation(self, select: str) -> dialect.Translation:
        translation = dialect.translate(select, self._held_types, self._cache)
        self.warnings.update(translation.warnings)
        return translation

    def _execute(self, statement: str) -> duckdb.DuckDBPyConnection:
        with _explained():
            return self._connection.execute(statement)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        # The rest of DuckDB's message is the translated statement, which nobody wrote.
        cause = str(error).split("\n\nLINE ")[0].strip()
        bad_value = isinstance(error, duckdb.DataError | duckdb.InvalidInputException)
        raise (BadValueError if bad_value else WarehouseError)(cause) from None


def _types(described: Sequence[Any]) -> dict[str, str]:
    # A column of nothing but NULL is an INT64 in BigQuery.
    return {name: "BIGINT" if kind == '"NULL"' else kind for name, kind, *_ in described}


def _definition(schema: Schema, select: str) -> tuple[str, str]:
    digest = hashlib.sha256(repr((schema, select)).encode()).hexdigest()
    return str(schema.relation), digest


def _quote(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql("duckdb")


def _name(relation: Relation) -> str:
    return f"{_quote(relation.dataset)}.{_quote(relation.name)}"


def _text(value: str) -> str:
    return exp.Literal.string(value).sql("duckdb")
