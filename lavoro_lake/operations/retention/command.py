"""Retention by age: old attempts become hourly totals, and older ones daily totals.

Each day's last attempt and its last published one stay whole for good. They are the ledger, and
all that the planner, the volume rule and `ctl.rejeitados` read.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from lavoro_lake.model.days import start_of
from lavoro_lake.model.naming import Layer, TableId
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.records.control_schemas import declared
from lavoro_lake.records.indicators import SUMMARY, TABLES
from lavoro_lake.warehouse.interface import ConflictError, Replace, Session

# On whose behalf the session is opened: it names the lock, and labels the jobs.
_WRITER = TableId(Layer.GOLD, "ctl", "retencao")
_DAY = "data_particao"
_DAYS_PER_COMMIT = 366  # BigQuery limits the partitions that one job may change.


@dataclass(frozen=True)
class Retired:
    attempts: int = 0
    offences: int = 0  # Rows of ctl.ocorrencias that only those attempts pointed to.
    hours: int = 0  # Hourly totals that became daily ones.


def retain(lake: Lake, *, dry_run: bool = False) -> Retired:
    """Sum up what has come of age. Doing it twice, or beside a load, loses nothing."""
    telemetry, control = lake.settings.telemetry, lake.control
    ages = {
        "detail_since": _days_ago(lake, telemetry.detail_days),
        "hourly_since": _days_ago(lake, telemetry.hourly_days),
    }
    if not ensure_views(lake):
        return Retired()
    with lake.warehouse.reader() as session:
        due = control.sql("retention_due", days=None, **ages)
        plan = session.rows(control.sql("retention_plan", due=due, **ages))
    for start in range(0, 0 if dry_run else len(plan), _DAYS_PER_COMMIT):
        _retire(lake, plan[start : start + _DAYS_PER_COMMIT], ages)
    return Retired(*(sum(day[kind] for day in plan) for kind in ("attempts", "offences", "hours")))


def ensure_views(lake: Lake) -> bool:
    """Create any view that an earlier version left out. False if nothing was ever loaded."""
    with lake.warehouse.reader() as session:
        if not lake.control.exists(session):
            return False
        complete = all(lake.control.exists(session, name) for name in declared("VIEWS"))
    if not complete:
        with lake.warehouse.writer(_WRITER) as session:
            lake.control.ensure(session)
    return True


def _days_ago(lake: Lake, days: int) -> datetime:
    return start_of(lake.today() - timedelta(days), lake.settings.timezone)


@retry(
    retry=retry_if_exception_type(ConflictError),
    stop=stop_after_attempt(10),
    wait=wait_random_exponential(multiplier=0.5, max=30),
    reraise=True,
)
def _retire(lake: Lake, plan: Sequence[Mapping[str, Any]], ages: Mapping[str, datetime]) -> None:
    control = lake.control
    days = [day[_DAY] for day in plan]

    def rewritten(
        session: Session, name: str, columns: list[str], select: str, days: list[date]
    ) -> Replace:
        # Staged, since the commit empties these days before it fills them.
        staged = control.sql("copy", source=session.stage(select), columns=columns)
        return Replace(control.relation(name), columns, staged, _DAY, days)

    with lake.warehouse.writer(_WRITER) as session:
        (before,) = session.rows(control.sql("retention_position", days=days, expected=None))
        due = session.stage(control.sql("retention_due", days=days, **ages))
        summary = control.sql(
            "retention_summary", due=due, days=days, timezone=lake.settings.timezone, **ages
        )
        changes = [rewritten(session, SUMMARY, list(TABLES[SUMMARY][1]), summary, days)]
        for name in ("execucao", "ocorrencias"):
            # As stored, which a newer version may have added to.
            columns = list(session.columns(control.relation(name)) or ())
            kept = control.sql("retention_kept", name=name, columns=columns, due=due, days=days)
            changes.append(rewritten(session, name, columns, kept, days))
        guard = control.sql("retention_position", days=days, expected=before["position"])
        session.commit(changes, guard)
