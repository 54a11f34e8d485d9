"""Commits a table's days together with their records, and never over newer work."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from lavoro_lake.model.days import now
from lavoro_lake.model.errors import LakeError
from lavoro_lake.model.kinds import Dimension
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.pipeline.journaling import keep_commit, require_in_step
from lavoro_lake.pipeline.lake import Run
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.quality import presence
from lavoro_lake.quality.privacy import privacy_of, scrub_facts
from lavoro_lake.records.attempt import Attempt, State
from lavoro_lake.records.control import row_of
from lavoro_lake.records.manifest import new_id
from lavoro_lake.warehouse.interface import Append, BadValueError, ConflictError, Replace, Session
from lavoro_lake.warehouse.quoting import Sql

log = logging.getLogger(__name__)


class Transaction:
    """A table's and its inputs' records as of one moment, and a commit that holds only then."""

    def __init__(self, run: Run, session: Session, table: AnyTable, started_at: datetime) -> None:
        self.run = run
        self.lake = run.lake
        self.session = session
        self.table = table
        self.control = run.lake.control
        self.started_at = started_at
        self.id = new_id(started_at)
        # Rows to read in place of an input's own, when a rebuild makes an earlier version.
        self.stand_ins: dict[AnyTable, Sql] = {}
        self.control.ensure(session)
        self._related = list(dict.fromkeys([table.id, *(r.table.id for r in table.inputs)]))
        query = self.control.sql("position", table=table.id, tables=self._related)
        (self._position,) = session.rows(query)

    @property
    def sequence(self) -> int:
        """Give the place that the commit will take among the table's."""
        return int(self._position["sequence"]) + 1

    @property
    def guard(self) -> Sql:
        """Give the query that is true while nobody has committed to the table or its inputs."""
        return self.control.sql("guard", tables=self._related, records=self._position["records"])

    def planner(self, days: Collection[date] | None = None, *, checks: bool = False) -> Planner:
        """Read the records that building these days needs; with no days, all of them."""
        # A dimension carries a company over a day that it lacks, if any other day has a snapshot.
        carries = isinstance(self.table.declaration, Dimension)
        timeless = [
            read.table.id
            for read in self.table.inputs
            if read.reading is not Reading.SAME_DAY or (carries and read.table.is_snapshot)
        ]
        daily = [table for table in self._related if table not in timeless]
        states = {
            **self.control.states(self.session, daily, days, checks=checks),
            **self.control.states(self.session, timeless),
        }
        return Planner(self.lake.settings, states)

    def unusually_empty(self, rows: Mapping[date, int]) -> set[date]:
        """Find which of these ended days have no rows, though days like them normally do."""
        table = self.table
        empty = [day for day, count in rows.items() if not count and day < self.lake.today()]
        if not empty:
            return set()
        states = self.control.states(self.session, [table.id], presence.history_for(empty))
        published = (state.published for state in states.get(table.id, {}).values())
        known = {a.day: a.ledger.valid.rows for a in published if a and a.extracted_at} | dict(rows)
        return {d for d in empty if presence.expects_rows(d, known, snapshot=table.is_snapshot)}

    def commit(
        self, attempts: Sequence[Attempt], changes: Sequence[Append | Replace] = ()
    ) -> list[Attempt]:
        finished_at = now()
        attempts = [
            replace(
                _discreet(self.run, self.table, attempt),
                execution_id=self.id,
                sequence=self.sequence,
                started_at=attempt.started_at or self.started_at,
                finished_at=finished_at,
            )
            for attempt in sorted(attempts, key=lambda attempt: attempt.day)
        ]
        shared = {
            "run_id": self.run.id,
            "empresa": self.table.company.name.upper() if self.table.company else None,
            "duracao_segundos": (finished_at - self.started_at).total_seconds() / len(attempts),
            "bytes_processados": self.session.bytes_processed // len(attempts),
        }
        records = self.control.append(
            self.session, "execucao", (row_of(a) | shared for a in attempts)
        )
        require_in_step(self.lake, self.session, self.table.id, self.sequence - 1)
        self.session.commit([*changes, records], self.guard)
        keep_commit(self.lake, self.table.id, self.sequence, [*changes, records])
        for warning in sorted(self.session.warnings):
            log.warning("%s: %s", self.table.id, warning)
        return attempts


def _discreet(run: Run, table: AnyTable, attempt: Attempt) -> Attempt:
    """Every log line, event and alert is made from an attempt, so this guards them all."""
    redact = privacy_of(table, run.lake.catalog.tables.values()).redact
    checks = [
        replace(check, summary=redact(check.summary), facts=scrub_facts(dict(check.facts)))
        for check in attempt.checks
    ]
    return replace(attempt, message=redact(attempt.message), checks=tuple(checks))


class TooLargeError(Exception):
    """Raised by a build, before any work, to be run on each of these parts of its days."""

    def __init__(self, parts: Sequence[Sequence[date]]) -> None:
        self.parts = parts


Build = Callable[[Transaction, Sequence[date]], list[Attempt]]


def publish(
    run: Run, table: AnyTable, days: Sequence[date], build: Build, since: datetime | None = None
) -> list[Attempt]:
    """Run `build` in a transaction. Whatever stops it fails those days, and no others."""
    try:
        return _transact(run, table, days, build, since)
    except BadValueError as error:
        if len(days) == 1:
            cause = privacy_of(table, run.lake.catalog.tables.values()).without_values(str(error))
            return fail(run, table, days, f"A value stopped the template: {cause}")
        parts: Sequence[Sequence[date]] = days[: len(days) // 2], days[len(days) // 2 :]
    except TooLargeError as error:
        parts = error.parts
    except (LakeError, OSError) as error:
        return fail(run, table, days, str(error))
    return [attempt for part in parts for attempt in publish(run, table, part, build)]


def fail(run: Run, table: AnyTable, days: Sequence[date], message: str) -> list[Attempt]:
    def record(transaction: Transaction, days: Sequence[date]) -> list[Attempt]:
        planner = transaction.planner(days)
        return transaction.commit(
            [replace(a, inputs=planner.versions(table, a.day)) for a in attempts]
        )

    attempts = [_discreet(run, table, Attempt(table.id, d, State.FAILED, message)) for d in days]
    try:
        return _transact(run, table, days, record)
    except (LakeError, OSError):
        # The warehouse itself is the fault. The run still reports each day.
        return attempts


def _transact(
    run: Run, table: AnyTable, days: Sequence[date], build: Build, since: datetime | None = None
) -> list[Attempt]:
    def once() -> list[Attempt]:
        with run.lake.warehouse.writer(table.id) as session:
            return build(Transaction(run, session, table, since or now()), days)

    retrying = Retrying(
        retry=retry_if_exception_type(ConflictError),
        stop=stop_after_attempt(10),
        wait=wait_random_exponential(multiplier=0.5, max=30),
        reraise=True,
    )
    return retrying(once)
