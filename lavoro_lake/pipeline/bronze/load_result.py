"""What asking a source for some days came to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from lavoro_lake.model.days import now
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.lake import Lake, Run
from lavoro_lake.pipeline.switch import read_switch
from lavoro_lake.quality import drift
from lavoro_lake.quality.privacy import privacy_of
from lavoro_lake.records.drift import Drift
from lavoro_lake.sources.files import MissingColumnsError
from lavoro_lake.sources.selection import LayoutError


@dataclass(frozen=True)
class Fault:
    """Why a source could not be loaded."""

    message: str
    drift: Sequence[Drift] = ()  # What it lacked, if that was why.


@dataclass
class Intake:
    days: Sequence[date]
    failures: dict[date, Fault] = field(default_factory=dict)
    unplaced: list[Fault] = field(default_factory=list)  # Faults whose days are unknown.
    # Unreadable files last known to hold other days. One that grows may now hold these too.
    of_other_days: list[Fault] = field(default_factory=list)
    lacked: list[Drift] = field(default_factory=list)  # Behind the failures, for ctl.schema_audits.
    started_at: datetime = field(default_factory=now)

    def fail(self, days: Iterable[date], fault: Fault) -> None:
        self.failures |= dict.fromkeys(days, fault)
        self.lacked += fault.drift


def is_stopped(run: Run, table: AnyTable) -> bool:
    """Look at the switch before each read of a source, so that it also stops a long backfill."""
    notice = read_switch(run.lake).notice(table)
    if notice and notice not in run.faults:
        run.faults.append(notice)
    return bool(notice)


def fault_of(lake: Lake, table: AnyTable, source: str, error: Exception) -> Fault:
    """Explain an error. One of missing columns or tables also says what it breaks."""
    privacy = privacy_of(table, lake.catalog.tables.values())
    if isinstance(error, LayoutError | drift.MissingFromSourceError):
        missing = error.missing
    elif isinstance(error, MissingColumnsError):
        missing = list(error.columns)
    else:
        return Fault(privacy.redact(str(error)))
    gold = [t.id.name for t in lake.catalog.with_downstream([table]) if t.id.layer is Layer.GOLD]
    breaks = f"It breaks {', '.join(gold)} in gold." if gold else "No gold table reads it."
    consequence = f"{breaks} The last good data stays published."
    found = [redacted(lake, table, each) for each in drift.failures(missing, source, consequence)]
    return Fault(privacy.redact(f"{error} {consequence}"), found)


def redacted(lake: Lake, table: AnyTable, found: Drift) -> Drift:
    privacy = privacy_of(table, lake.catalog.tables.values())
    column = found.column and privacy.redact(found.column)
    return found.model_copy(update={"column": column, "detail": privacy.redact(found.detail)})
