"""Loads a bronze table from its drop folder: one load for each new or changed file."""

import hashlib
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa

from lavoro_lake.model.days import ONE_DAY, day_of, now, span
from lavoro_lake.model.errors import LakeError, SourceError
from lavoro_lake.model.file_format import FileFormat
from lavoro_lake.model.sources import SourceFiles
from lavoro_lake.model.table import Table
from lavoro_lake.pipeline.bronze_writer import write_load
from lavoro_lake.pipeline.intake import Intake, fault_of, is_stopped
from lavoro_lake.pipeline.lake import Lake, Run
from lavoro_lake.pipeline.opening import opening_day
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.records.ledger import Tally
from lavoro_lake.records.manifest import Delivery, Load, latest_deliveries
from lavoro_lake.sources.drop_folder import DroppedFile, dropped_files
from lavoro_lake.sources.files import FileRows, read_file

_READERS = 2
# Dates this far behind the rest of their file have the wrong year, even in a file of a month.
_A_YEAR_APART = timedelta(days=330)


def receive_files(run: Run, table: Table[SourceFiles], days: Sequence[date]) -> Iterator[Intake]:
    if is_stopped(run, table):
        return
    lake = run.lake
    known = latest_deliveries(lake.bronze.loads(table.id))
    intake = Intake(days)

    def receive(file: DroppedFile) -> None:
        earlier = known.get(file.name)
        try:
            if load := _receive(lake, table, file, earlier, days):
                lake.bronze.record(table.id, load)
        except (LakeError, OSError) as error:
            named = day_in(file.name)
            affected = (earlier.covered if earlier else set()) | ({named} if named else set())
            fault = fault_of(lake, table, file.name, error)
            # An old file that stays broken is not news on every later day.
            if not affected or not affected.isdisjoint(days):
                intake.fail(affected.intersection(days), fault)
            elif not named:
                intake.of_other_days.append(fault)
            if not affected:
                intake.unplaced.append(fault)

    with ThreadPoolExecutor(_READERS) as readers:
        list(readers.map(receive, dropped_files(lake.drop_folder / table.id.name)))
    for faults in (intake.unplaced, intake.of_other_days):
        faults.sort(key=lambda fault: fault.message)
    run.faults += [f"{table.id}: {fault.message}" for fault in intake.unplaced]
    yield intake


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
    )


def snapshot_day(name: str, today: date) -> date:
    """A snapshot is of the day in its name or, like a database's, of the day just ended."""
    return day_in(name) or today - ONE_DAY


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


def day_in(name: str) -> date | None:
    found = re.findall(r"(?<!\d)(20\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)", name)
    with suppress(ValueError):
        return date(*map(int, found[0])) if len(found) == 1 else None
    return None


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
    return load.model_copy(update=facts)
