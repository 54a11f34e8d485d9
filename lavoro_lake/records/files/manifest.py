"""The manifest of a bronze load. A Parquet file with no manifest is ignored."""

import uuid
from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from lavoro_lake.model.days import span
from lavoro_lake.model.sources import Source
from lavoro_lake.model.unread import Unread
from lavoro_lake.records.drift import Drift, SentColumn
from lavoro_lake.records.ledger import Tally


class Stored(BaseModel):
    """The base of every record that is stored as a JSON file."""

    model_config = ConfigDict(frozen=True)


class Delivery(Stored):
    """A dropped file, with the details that show whether it has changed."""

    name: str
    size: int
    modified: str
    sha256: str
    read_as: str  # Digest of the declaration that read it.


class Batch(Stored):
    """A range of days that is extracted in several loads."""

    id: str
    first: date
    last: date


class Load(Stored):
    format_version: Literal[1] = 1
    load_id: str
    source: str
    extracted_at: datetime
    file: str  # From the table's folder.
    size: int
    crc32: int | None = None  # Of the file. Early manifests have none.
    columns: dict[str, str | None]  # Each column's type in the file, where a warehouse has it.
    rows: int
    days: dict[date, Tally]
    # The load holds all rows of every day in this range, including the days without rows.
    covers: tuple[date, date] | None
    opening: date | None = None  # The day that also receives every earlier row.
    # Rows of the source that belong to no day.
    undated: int = 0
    # Where the rows of a dropped file whose date is unreadable are counted.
    fallback_day: date | None = None
    provisional: bool = False  # A snapshot taken before its day ended.
    delivery: Delivery | None = None
    batch: Batch | None = None
    layout: dict[str, SentColumn] = {}  # The source's own columns, as it sent them.
    drift: tuple[Drift, ...] = ()
    unread: tuple[Unread, ...] = ()  # What a dropped file had besides these rows.

    @property
    def covered(self) -> set[date]:
        in_range = set(span(*self.covers)) if self.covers else set()
        return in_range | set(self.days) if self.delivery else in_range


def new_id(instant: datetime) -> str:
    return f"{instant:%Y%m%dT%H%M%S}_{uuid.uuid4().hex[:8]}"


def latest_deliveries(loads: Iterable[Load]) -> dict[str, Load]:
    return {load.delivery.name: load for load in _in_order(loads) if load.delivery}


def current_loads(source: Source, loads: Iterable[Load]) -> dict[date, list[Load]]:
    """Return the loads that make up each day. A day that no load covers is left out."""
    loads = _in_order(loads)
    latest = latest_deliveries(loads)
    current: dict[date, dict[str, Load]] = {}
    for load in loads:
        for day in load.covered:
            shown = current.setdefault(day, {})
            if load.delivery:
                # A file sent again under the same name replaces its earlier version on the old days
                # too. In a snapshot table it does not, since the new version is another day's
                # snapshot.
                shown[load.delivery.name] = latest[load.delivery.name] if source.day else load
            elif source.day or not shown or shown[""].provisional:
                shown[""] = load
    if source.day is None and source.keep == "latest" and current:
        current = {max(current): current[max(current)]}
    return {day: list(shown.values()) for day, shown in current.items()}


def _in_order(loads: Iterable[Load]) -> list[Load]:
    return sorted(loads, key=lambda load: (load.extracted_at, load.load_id))
