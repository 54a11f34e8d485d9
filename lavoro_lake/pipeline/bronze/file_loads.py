"""Loads a bronze table from its drop folder: one load for each new or changed file."""

import hashlib
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa

from lavoro_lake.lake import Lake, Run
from lavoro_lake.model.days import day_of, now, span
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.errors import LakeError, SourceError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.model.sources import SourceFiles
from lavoro_lake.model.table import AnyTable, Table
from lavoro_lake.pipeline.bronze.file_days import day_in, own_days, possible_days, snapshot_day
from lavoro_lake.pipeline.bronze.load_result import (
    LoadError,
    LoadResult,
    UnreadableFile,
    explain_error,
    is_stopped,
)
from lavoro_lake.pipeline.bronze.opening_day import opening_day
from lavoro_lake.pipeline.bronze.writer import write_load
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.records.attempt import Finding
from lavoro_lake.records.files.manifest import Delivery, Load, latest_deliveries
from lavoro_lake.records.ledger import Tally
from lavoro_lake.sources.files import FileRows, read_file
from lavoro_lake.sources.files.drop_folder import DroppedFile, dropped_files

_READERS = 2
# Dates this far behind the rest of their file have the wrong year, even in a file of a month.
_A_YEAR_APART = timedelta(days=330)


def receive_files(
    run: Run, table: Table[SourceFiles], days: Sequence[date]
) -> Iterator[LoadResult]:
    if is_stopped(run, table):
        return
    lake = run.lake
    known = latest_deliveries(lake.bronze.loads(table.id))

    def receive(file: DroppedFile) -> tuple[DroppedFile, LoadError] | None:
        try:
            if load := _receive(lake, table, file, known.get(file.name), days):
                lake.bronze.record(table.id, load)
        except (LakeError, OSError) as error:
            return file, explain_error(lake, table, file.name, error)
        return None

    with ThreadPoolExecutor(_READERS) as readers:
        files = dropped_files(lake.drop_folder / table.id.name)
        failed = [failure for failure in readers.map(receive, files) if failure]
    result = LoadResult(days)
    # Listed again, since the files that came with an unreadable one say the most about it.
    deliveries = latest_deliveries(lake.bronze.loads(table.id)) if failed else {}
    for file, error in sorted(failed, key=lambda failure: failure[0].name):
        own = own_days(file.name, deliveries)
        # An old file that stays broken does not fail every later run.
        if not own or not own.isdisjoint(days):
            result.fail(own.intersection(days), error)
        if not own:
            run.faults.append(f"{table.id}: {error.message}")
        result.unreadable.append(unreadable_file(lake, table, file, error, deliveries))
    yield result


def unreadable_file(
    lake: Lake, table: AnyTable, file: DroppedFile, error: LoadError, deliveries: Mapping[str, Load]
) -> UnreadableFile:
    cause = f"O arquivo {file.name}, que pode ter linhas deste dia, não pôde ser lido."
    return UnreadableFile(
        error,
        Finding(DoubtCode.UNREADABLE_FILE, cause, key=file_key(file)),
        possible_days(table, file.name, deliveries, lake.today()),
        may_grow=day_in(file.name) is None,
    )


def file_key(file: DroppedFile) -> str:
    """Identify a file as it is now, without reading it."""
    return hashlib.sha256(repr((file.name, file.size, file.modified)).encode()).hexdigest()[:16]


def file_format(table: Table[SourceFiles]) -> FileFormat:
    """Lay the company's settings over the declaration's."""
    settings = table.owner.files.get(table.declaration.name, FileFormat())
    return replace(table.declaration.format, **{k: v for k, v in asdict(settings).items() if v})


def is_untouched(lake: Lake, table: Table[SourceFiles], file: DroppedFile, earlier: Load) -> bool:
    """Tell, without reading it, whether a file seems to be the one that was loaded."""
    before = earlier.delivery
    seen = (file.size, file.modified, _manner(lake, table))
    return before is not None and (before.size, before.modified, before.read_as) == seen


def is_known(lake: Lake, table: Table[SourceFiles], earlier: Load | None, digest: str) -> bool:
    """Tell whether loading this content would only repeat the earlier load."""
    if earlier is None or earlier.delivery is None:
        return False
    same = (earlier.delivery.sha256, earlier.delivery.read_as) == (digest, _manner(lake, table))
    return same and lake.bronze.is_intact(table.id, earlier)


def open_rows(lake: Lake, table: Table[SourceFiles], name: str, path: Path) -> FileRows:
    source = table.declaration
    privacy = privacy_of(table, lake.catalog.tables.values())
    return read_file(
        path,
        name,
        source.types,
        optional=source.optional,
        private=[column for column in source.types if privacy.masks(column)],
        format=file_format(table),
        timezone=lake.settings.timezone,
        day=source.day,
    )


def coverage(
    lake: Lake, table: Table[SourceFiles], name: str, days: Collection[date], *, has_undated: bool
) -> tuple[date | None, list[date]]:
    """Give the day under which a file's undated rows are counted, and the days that it covers."""
    fallback, today = None, lake.today()
    if has_undated and not days:
        raise SourceError(
            f"No row of {name} has a usable date in {table.declaration.day}. Correct the file, or "
            "declare its date_format."
        )
    if has_undated:
        fallback = min((d for d in days if d >= lake.settings.start_date), default=min(days))
    # A mistyped year must not pass off the days between it and the rest as delivered. A file with
    # no rows says that the day in its name was empty.
    named = snapshot_day(name, today) if table.is_snapshot else day_in(name)
    past = sorted(day for day in days or filter(None, [named]) if day <= today)
    after_gaps = (b for a, b in itertools.pairwise(past) if b - a >= _A_YEAR_APART)
    return fallback, span(max(after_gaps, default=past[0]), past[-1]) if past else []


def _manner(lake: Lake, table: Table[SourceFiles]) -> str:
    """Digest how the table reads its files. Read otherwise, the same file is another delivery."""
    source = table.declaration
    choices = asdict(file_format(table)) | {"opening": opening_day(lake, table)}
    settings = {key: value for key, value in choices.items() if value}
    manner = (source.types, sorted(source.optional), source.day, source.amount, settings)
    return hashlib.sha256(repr((manner, lake.settings.timezone)).encode()).hexdigest()[:16]


def _receive(
    lake: Lake,
    table: Table[SourceFiles],
    file: DroppedFile,
    earlier: Load | None,
    requested: Collection[date],
) -> Load | None:
    # Size and date spare the reading of years of files, but never vouch for a day asked for.
    is_asked_for = earlier and not earlier.covered.isdisjoint(requested)
    if earlier and not is_asked_for and is_untouched(lake, table, file, earlier):
        return None
    with file.opened() as (path, digest):
        if is_known(lake, table, earlier, digest):
            return None
        load = _load(lake, table, file.name, path)
    delivery = Delivery(
        name=file.name,
        size=file.size,
        modified=file.modified,
        sha256=digest,
        read_as=_manner(lake, table),
    )
    return load.model_copy(update={"delivery": delivery})


def _load(lake: Lake, table: Table[SourceFiles], name: str, path: Path) -> Load:
    received_at = now()
    today = day_of(received_at, lake.settings.timezone)
    rows = open_rows(lake, table, name, path)
    load, unreadable = write_load(
        lake,
        table,
        itertools.chain([pa.RecordBatch.from_pylist([], schema=rows.schema)], rows.batches()),
        source=name,
        count=rows.count,
        headings=rows.headings,
        extracted_at=received_at,
        snapshot_day=snapshot_day(name, today) if table.is_snapshot else None,
    )
    days = dict(load.days)
    has_undated = bool(unreadable.rows or (load.rows and not days))
    fallback, covered = coverage(lake, table, name, days, has_undated=has_undated)
    if fallback:
        days[fallback] = days.get(fallback, Tally()) + unreadable
    covers = (covered[0], covered[-1]) if covered else None
    # A mistyped year may put a row before the lake began, where no day would count it.
    first = min(covered[0], lake.settings.start_date) if covered else date.min
    undated = load.undated + sum(tally.rows for day, tally in days.items() if day < first)
    facts = {"days": days, "covers": covers, "fallback_day": fallback, "undated": undated}
    return load.model_copy(update={**facts, "unread": rows.unread})
