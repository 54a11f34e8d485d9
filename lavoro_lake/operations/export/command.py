"""Builds an export beside its destination, and puts it in place only when it is whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from lavoro_lake.catalog.warehouses import duckdb_path
from lavoro_lake.lake import Lake
from lavoro_lake.model.errors import LakeError, UsageError
from lavoro_lake.operations.export import publication, workbook
from lavoro_lake.operations.export.database import write_database
from lavoro_lake.operations.export.spool import ExportRequest, Spooled, spool

EXCEL, DUCKDB, PARQUET = ".xlsx", ".duckdb", ".parquet"


@dataclass(frozen=True)
class Exported:
    tables: Sequence[Spooled]
    files: Sequence[Path]
    warnings: Sequence[str]


def export_tables(lake: Lake, request: ExportRequest, out: Path) -> Exported:
    """Write a workbook, a DuckDB file, a Parquet file or a folder of them, as `out` is named."""
    out = out.expanduser().resolve()
    kind = _kind(out, len(request.tables))
    _refuse_the_lake_itself(lake, out)
    if kind == EXCEL:
        request = replace(request, is_sorted=True, most_rows=workbook.MOST_ROWS)
    folder = out.parent if kind else out
    folder.mkdir(parents=True, exist_ok=True)
    # On the destination's disk, where a rename is atomic.
    with TemporaryDirectory(prefix=".lavoro-export-", dir=folder) as scratch:
        tables = spool(lake, request, Path(scratch))
        if not any(each.file for each in tables):
            names = " ".join(each.table.id.name for each in tables[:3])
            raise UsageError(
                f"There is nothing to export yet. Load it with `lavoro run {names} --from DAY`."
            )
        draft, warnings = Path(scratch) / f"draft{kind}", []
        moves = {draft: out}
        if kind == EXCEL:
            warnings = workbook.write_workbook(draft, tables, lake.settings.timezone)
        elif kind == DUCKDB:
            write_database(draft, tables)
        else:
            moves = _parquet_files(tables, folder, out if kind else None)
        for source, target in moves.items():
            _put_in_place(source, target)
    return Exported(tables, list(moves.values()), warnings)


def _kind(out: Path, tables: int) -> str:
    """Give the suffix that names the format, or none for a folder."""
    kind = out.suffix.lower()
    if out.is_dir() and kind in (EXCEL, DUCKDB):
        raise UsageError(f"{out} is a folder. Choose another name for the file.")
    if out.is_dir() or (not kind and not out.exists()):
        return ""
    if kind not in (EXCEL, DUCKDB, PARQUET):
        raise UsageError(
            f"{out.name} names no format. End it in {EXCEL}, {DUCKDB} or {PARQUET}, or give a "
            "folder for one Parquet file a table."
        )
    if kind == PARQUET and tables > 1:
        raise UsageError(
            f"A Parquet file holds one table, and this export has {tables}. Name one, or give a "
            f"folder, as in --out {out.stem}."
        )
    return kind


def _refuse_the_lake_itself(lake: Lake, out: Path) -> None:
    home = lake.home
    places = [home.locate(home.target.bronze), home.locate(home.target.drop_folder)]
    for own in [duckdb_path(home), *(Path(place) for place in places if "://" not in place)]:
        if out.is_relative_to(own.resolve()):
            raise UsageError(f"{own} is the lake's own. Export somewhere else.")


def _parquet_files(tables: Sequence[Spooled], folder: Path, only: Path | None) -> dict[Path, Path]:
    """Give each table's file a companion with the state of its days."""
    moves: dict[Path, Path] = {}
    suffix = f".{publication.NAME}{PARQUET}"
    for each in tables:
        if each.file:
            target = only or folder / f"{each.name}{PARQUET}"
            pq.write_table(publication.as_arrow(each.statuses), each.file.with_suffix(suffix))
            moves |= {each.file: target, each.file.with_suffix(suffix): target.with_suffix(suffix)}
    return moves


def _put_in_place(draft: Path, target: Path) -> None:
    """Whoever has the old file open goes on reading it, where the system allows the rename."""
    try:
        if target.exists():
            draft.chmod(target.stat().st_mode & 0o777)
        if target.suffix.lower() == DUCKDB:
            # Left by a tool that wrote to the old file. DuckDB would replay it on the new one.
            Path(f"{target}.wal").unlink(missing_ok=True)
        draft.replace(target)
    except PermissionError:
        spare = draft.replace(target.with_suffix(f".novo{target.suffix}"))
        raise LakeError(
            f"{target} is open in another program, or protected, and was left as it was. The new "
            f"one is {spare.name}, beside it. Close the old one and export again."
        ) from None
