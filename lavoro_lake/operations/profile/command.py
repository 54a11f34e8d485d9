"""Profiles a table of the lake, or a file that has not been loaded."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.targets import one_table
from lavoro_lake.catalog.templates import Templates
from lavoro_lake.lake import Lake
from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.errors import SourceError, UsageError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.table import AnyTable
from lavoro_lake.operations.profile.columns import (
    COLUMNS,
    PERSONAL,
    ColumnProfile,
    Profile,
    is_personal,
    measure,
)
from lavoro_lake.pipeline.bronze.column_counts import is_not_a_record, is_sent
from lavoro_lake.pipeline.bronze.file_settings import file_format
from lavoro_lake.quality.privacy import Privacy, privacy_of, scrub, sounds_personal
from lavoro_lake.records.ctl.control import Control
from lavoro_lake.sources.files import FileRows, inspect_file, read_file
from lavoro_lake.sources.typed_values import as_text, unreadable
from lavoro_lake.warehouse.duckdb import DuckDBWarehouse


@dataclass(frozen=True)
class FileRequest:
    path: Path
    format: FileFormat
    timezone: str
    table: AnyTable | None  # The table that the file is meant for, and is compared with.
    lake_tables: Sequence[AnyTable]
    is_draft: bool  # Every column is wanted, and none of its values.


def profile_table(
    lake: Lake, table: AnyTable, columns: Sequence[str], days: Sequence[date] | None
) -> Profile:
    relation = lake.relation(table)
    marks = privacy_of(table, lake.catalog.tables.values())
    with lake.warehouse.reader() as session:
        if (stored := session.columns(relation)) is None:
            raise UsageError(f"{table.id} has not been loaded yet. `lavoro run` loads it.")
        if days and table.day_column not in stored:
            raise UsageError(f"{table.id} is not kept by day. Leave out --from and --to.")
        # Declared columns first: an ERP's table has hundreds of others.
        names = [n for n in dict.fromkeys([*table.columns, *stored]) if n in stored and is_sent(n)]
        chosen = _chosen(names, columns, marks)
        declared = {name: column.type for name, column in table.shown_columns.items()}
        # An engine may keep a type as another, as DuckDB keeps a GEOGRAPHY as text.
        types = dict(stored) | {
            name: kind
            for name, kind in declared.items()
            if stored.get(name) == session.stored_type(kind)
        }
        profile = measure(
            session,
            lake.control,
            relation,
            {name: types[name] for name in chosen[:COLUMNS]},
            declared,
            marks,
            (table.day_column, days[0], days[-1]) if days else None,
        )
    return replace(profile, columns_left_out=len(chosen[COLUMNS:]))


def file_request(
    catalog: Catalog | None,
    path: Path,
    given: Mapping[str, str | None],
    table_name: str | None,
    *,
    is_new: bool,
) -> FileRequest:
    """Apply the `given` file settings on top of those of the file's table, unless it `is_new`."""
    table = _table_of_file(catalog, path, table_name) if catalog and not is_new else None
    overrides: dict[str, Any] = {key: value for key, value in given.items() if value}
    return FileRequest(
        path,
        replace(file_format(table) if table else FileFormat(), **overrides),
        catalog.home.settings.timezone if catalog else Settings.model_fields["timezone"].default,
        table,
        list(catalog.tables.values()) if catalog else [],
        is_new,
    )


def profile_file(request: FileRequest, columns: Sequence[str]) -> Profile:
    path, format, timezone, table = request.path, request.format, request.timezone, request.table
    try:
        inferred = inspect_file(path, path.name, format, timezone)
        names = _declared_names(path, format, timezone, inferred, table)
        marks = _privacy_of_file(list(names.values()), table, request.lake_tables)
        private = [own for own, name in names.items() if marks.masks(name)]
        settings = _by_own_names(format, names)
        rows = read_file(
            path, path.name, inferred, private=private, format=settings, timezone=timezone
        )
    except SourceError as error:
        raise SourceError(scrub(str(error))) from None
    chosen = _chosen(list(names.values()), columns, marks)
    kept = set(chosen if request.is_draft else chosen[:COLUMNS])
    names = {own: name for own, name in names.items() if name in kept}
    types = {name: inferred[own] for own, name in names.items()}
    if request.is_draft:
        return replace(_count_cells(rows, names, types, marks), name=scrub(path.name))
    with tempfile.TemporaryDirectory(prefix="lavoro_") as folder:
        copy = Path(folder) / "rows.parquet"
        failed = _write_typed_values(rows, names, copy)
        scratch = DuckDBWarehouse(Path(folder) / "profile.duckdb", lock_timeout=1)
        with scratch.writer(TableId(Layer.BRONZE, "profile", "file")) as session:
            staged = session.stage_parquet(LocalFileSystem(), [str(copy)])
            control = Control("dev", Templates(Path(folder)))
            declared = table.declaration.types if table else {}
            profile = measure(session, control, staged, types, declared, marks)
    described = [
        replace(column, inferred=types[name], unreadable=failed[name])
        for name, column in zip(types, profile.columns, strict=True)
    ]
    return replace(
        profile, name=scrub(path.name), columns=described, columns_left_out=len(chosen) - len(types)
    )


def _table_of_file(catalog: Catalog, path: Path, name: str | None) -> AnyTable | None:
    """Find the table of dropped files that was named, or in whose drop folder the file lies."""
    tables = [t for t in catalog.tables.values() if t.declaration.reads_files]
    if name is None:
        return next((t for t in tables if t.id.name in path.resolve().parent.parts), None)
    named = one_table(catalog, name)
    for table in (named, *named.driving):
        if table in tables:
            return table
    raise UsageError(f"{name} is not loaded from files. Leave out --table, or name one that is.")


def _chosen(names: Sequence[str], wanted: Sequence[str], marks: Privacy) -> list[str]:
    visible = {name.lower(): name for name in names if not marks.hides(name)}
    if unknown := [name for name in wanted if name.lower() not in visible]:
        some = ", ".join(list(visible.values())[:COLUMNS])
        raise UsageError(scrub(f"There is no column {', '.join(unknown)}. There are: {some}."))
    return list(dict.fromkeys(visible[name.lower()] for name in wanted or visible))


def _declared_names(
    path: Path,
    format: FileFormat,
    timezone: str,
    inferred: Mapping[str, str],
    table: AnyTable | None,
) -> dict[str, str]:
    """Map each column's name in the file to the name that a load into `table` would give it."""
    if table is None:
        return {name: name for name in inferred}
    texts = dict.fromkeys(table.declaration.types, "STRING")
    rows = read_file(path, path.name, texts, optional=texts, format=format, timezone=timezone)
    names = [name for name in rows.schema.names if is_sent(name)]
    if len(names) != len(inferred):
        raise SourceError(
            f"{path.name}: its header could not be found among the title rows. Remove the title "
            f"rows, or load it and profile {table.id}."
        )
    return dict(zip(inferred, names, strict=True))


def _by_own_names(format: FileFormat, names: Mapping[str, str]) -> FileFormat:
    dates = {own: format.date_format_of(name) for own, name in names.items()}
    return replace(format, headers={}, date_format={k: v for k, v in dates.items() if v})


def _privacy_of_file(
    names: Sequence[str], table: AnyTable | None, tables: Sequence[AnyTable]
) -> Privacy:
    """Find the file's private columns. With no table, a name is private if any table marks it."""
    if table:
        return privacy_of(table, tables)
    every = [privacy_of(each) for each in tables]
    return Privacy(
        pii=frozenset(name for marks in every for name in marks.pii),
        hidden=frozenset(name for marks in every for name in marks.hidden),
        declared=frozenset(name for name in names if not sounds_personal(name)),
    )


def _typed_columns(rows: FileRows, names: Iterable[str]) -> dict[str, str]:
    """Name the column that holds each one's typed values."""
    present = set(rows.schema.names)
    readings = {own: audit.typed_column_of(own) for own in names}
    return {own: name if name in present else own for own, name in readings.items()}


def _count_cells(
    rows: FileRows, names: Mapping[str, str], types: Mapping[str, str], marks: Privacy
) -> Profile:
    """Count only what a draft needs. A query would take megabytes for each column."""
    read = _typed_columns(rows, names)
    counts: dict[str, Counter[str]] = {name: Counter() for name in types}
    total = 0
    for batch in rows.batches():
        records = batch.filter(pc.invert(is_not_a_record(batch)))
        total += len(records)
        for own, name in names.items():
            typed = records[read[own]]
            counts[name].update(
                nulls=typed.null_count,
                unreadable=unreadable(records[own], typed).true_count,
                personal=pc.match_substring_regex(as_text(typed), PERSONAL).true_count,
            )
    columns = [
        ColumnProfile(
            scrub(name),
            None,
            types[name],
            found["nulls"],
            found["unreadable"],
            is_personal(name, marks, total - found["nulls"], found["personal"]),
        )
        for name, found in counts.items()
    ]
    return Profile("", total, rows.count - total, columns)


def _write_typed_values(rows: FileRows, names: Mapping[str, str], path: Path) -> Counter[str]:
    """Write the typed values, and count by column those that could not be read."""
    read = _typed_columns(rows, names)
    fields = [rows.schema.field(read[own]).with_name(name) for own, name in names.items()]
    schema = pa.schema([*fields, rows.schema.field(audit.ANOMALY)])
    failed: Counter[str] = Counter()
    with pq.ParquetWriter(path, schema) as writer:
        for batch in rows.batches():
            writer.write_batch(
                batch.select([*read.values(), audit.ANOMALY]).rename_columns(schema.names)
            )
            records = batch.filter(pc.invert(is_not_a_record(batch)))
            for own, name in names.items():
                failed[name] += unreadable(records[own], records[read[own]]).true_count
    return failed
