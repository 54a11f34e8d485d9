"""Finds each cause of an untrusted day once, with the tables and days that it reaches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.lake import Lake
from lavoro_lake.model.days import span, stretches
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.phrases import command
from lavoro_lake.model.table import AnyTable, Reading
from lavoro_lake.model.unread import is_unread_key
from lavoro_lake.records.attempt import Attempt, State, States
from lavoro_lake.status.day_status import NOT_LOADED, DayStatus, Doubt
from lavoro_lake.status.inheritance import is_inherited
from lavoro_lake.status.lake_status import LakeStatus, read_status
from lavoro_lake.status.logic import is_other_logic
from lavoro_lake.status.releasable import can_be_released, release_command
from lavoro_lake.warehouse.interface import Session

_MOST_TABLES, _MOST_JOBS = 3, 6  # In one command.
_MOST_RELEASES = 3

Days = dict[AnyTable, set[date]]


@dataclass(eq=False)
class Cause:
    code: str  # A state, a doubt's code, or NOT_LOADED.
    messages: dict[date, str] = field(default_factory=dict)  # For engineers.
    origins: Days = field(default_factory=dict)  # Where it arose.
    reaches: Days = field(default_factory=dict)  # The other days that it keeps from being trusted.
    attempts: list[Attempt] = field(default_factory=list)  # Of the origins that have one.
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def message(self) -> str:
        """Give that of the latest day."""
        return self.messages[max(self.messages)]

    @property
    def tables(self) -> list[AnyTable]:
        return list(self.origins)

    @property
    def days(self) -> list[date]:
        return sorted(set[date]().union(*self.origins.values()))

    @property
    def amount(self) -> Decimal | None:
        """Give the amount that is missing, held or in doubt, if any of it is known."""
        # A difference from a witness may be on many days, as a balance is, and counts once.
        is_tie_out = self.code == DoubtCode.TIE_OUT
        doubts = {d.cause: d for d in self.doubts}.values() if is_tie_out else self.doubts
        amounts = [doubt.amount for doubt in doubts if doubt.amount]
        if self.code == State.PARTIAL:
            amounts += [a.missing_amount for a in self.attempts if a.missing_amount]
        if self.code == State.HELD:
            amounts += [a.ledger.valid.amount for a in self.attempts if a.ledger.valid.amount]
        return sum(amounts, Decimal(0)) if amounts else None

    @property
    def is_of_unread_parts(self) -> bool:
        """Tell whether its files were all loaded, so that taking them away changes nothing."""
        checks = (check for attempt in self.attempts for check in attempt.checks)
        keys = [f.key for check in checks for f in check.findings if f.code == self.code]
        return bool(keys) and all(map(is_unread_key, keys))

    @property
    def reload_command(self) -> str:
        """Give the run that builds every day that the cause reaches."""
        reached = list({**self.origins, **self.reaches})
        has_its_inputs = all(table.inputs for table in self.origins)
        if self.code in (DoubtCode.STALE, NOT_LOADED) and has_its_inputs:
            return command("run", names_for(reached), self.days, "--only")
        # A run loads what its tables depend on, so it is enough to name the last ones.
        read = {each.table for table in reached for each in table.inputs}
        return command("run", names_for([t for t in reached if t not in read]), self.days)

    @property
    def tie_out_command(self) -> str:
        return command("tie-out", filter(None, [self.differing_company]), self.days)

    @property
    def releases(self) -> list[tuple[AnyTable, list[date]]]:
        """Give the latest of these days that a person may accept as they are."""
        days: dict[TableId, list[date]] = {}
        if self.code == DoubtCode.TIE_OUT:
            days = {table.id: span(min(own), max(own)) for table, own in self.origins.items()}
        for attempt in filter(can_be_released, () if days else self.attempts):
            if any(
                check.holds or (check.findings and not check.passed) for check in attempt.checks
            ):
                days.setdefault(attempt.table, []).append(attempt.day)
        # A range would also release the days between, which may be held for another reason.
        found = [(t, stretch) for t in self.origins for stretch in stretches(days.get(t.id, ()))]
        return found[-_MOST_RELEASES:]

    @property
    def release_commands(self) -> list[str]:
        which = f" --difference {self.differing_company}" if self.differing_company else ""
        return [release_command(*release) + which for release in self.releases]

    @property
    def differing_company(self) -> str | None:
        """Name the company, if the cause is that a witness disagrees with it."""
        return next((d.company for d in self.doubts if d.code is DoubtCode.TIE_OUT), None)

    def covers(self, table: AnyTable, day: date) -> bool:
        return day in self.origins.get(table, ()) or day in self.reaches.get(table, ())

    def behind(self, table: AnyTable, status: DayStatus) -> "Cause":
        """Keep only the part of the cause that explains one day of one table."""
        near = {status.day, *(doubt.day for doubt in status.doubts)}
        days = frozenset([day for day in near if day in self.messages] or [min(self.messages)])
        is_origin = not days.isdisjoint(self.origins.get(table, ()))
        return self._part(days, None if is_origin else (table, status.day))

    @lru_cache(maxsize=4096)  # noqa: B019  A cause may cover years of every table.
    def _part(self, days: frozenset[date], reached: tuple[AnyTable, date] | None) -> "Cause":
        attempts, doubts = self._by_day
        return Cause(
            self.code,
            {day: self.messages[day] for day in days},
            {table: own & days for table, own in self.origins.items() if own & days},
            {reached[0]: {reached[1]}} if reached else {},
            [attempt for day in sorted(days) for attempt in attempts[day]],
            [doubt for day in sorted(days) for doubt in doubts[day]],
        )

    @cached_property
    def _by_day(self) -> tuple[dict[date, list[Attempt]], dict[date, list[Doubt]]]:
        attempts, doubts = defaultdict(list), defaultdict(list)
        for attempt in self.attempts:
            attempts[attempt.day].append(attempt)
        for doubt in self.doubts:
            doubts[doubt.day].append(doubt)
        return attempts, doubts


def names_for(tables: Sequence[AnyTable]) -> Sequence[object]:
    """Name a few tables, or else their jobs, or else nothing, which means the whole lake."""
    jobs = sorted({table.job for table in tables})
    return tables if len(tables) <= _MOST_TABLES else jobs if len(jobs) <= _MOST_JOBS else []


def causes_of(catalog: Catalog, status: LakeStatus, states: States, last_due: date) -> list[Cause]:
    """List them inputs first. A day never loaded counts only up to `last_due`."""
    search = _Search(catalog, status, states)
    first = catalog.home.settings.start_date
    for table in catalog.tables.values():
        never = (DayStatus(table.id, day) for day in status.not_loaded(table, first, last_due))
        for day in (*status.untrusted(table.id).values(), *never):
            search.explain(table, day)
    return list(search.causes.values())


def untrusted_states(lake: Lake, session: Session, status: LakeStatus) -> States:
    """Read the records that `causes_of` needs."""
    days = {table: own for table in lake.catalog.tables if (own := status.untrusted(table))}
    return lake.control.states(session, days, set[date]().union(*days.values()))


@dataclass(frozen=True)
class UntrustedDays:
    """Every day that has been tried and is not trusted, with its causes."""

    status: LakeStatus
    states: States  # Of those days.
    causes: Sequence[Cause]

    @classmethod
    def read(cls, lake: Lake, most_rows: int | None = None) -> "UntrustedDays":
        with lake.warehouse.reader() as session:
            status = read_status(lake, session, trusted_since=date.max, most_rows=most_rows)
            states = untrusted_states(lake, session, status)
        return cls(status, states, causes_of(lake.catalog, status, states, date.min))

    def causes_by_day(self, table: AnyTable) -> dict[date, list[Cause]]:
        found = defaultdict(list)
        for cause in self.causes:
            for day in {*cause.origins.get(table, ()), *cause.reaches.get(table, ())}:
                found[day].append(cause)
        return found


class _Search:
    """Takes the days inputs first, so that a day finds the causes of its inputs already known."""

    def __init__(self, catalog: Catalog, status: LakeStatus, states: States) -> None:
        self.causes: dict[object, Cause] = {}
        self._catalog = catalog
        self._status = status
        self._states = states
        self._of_doubt: dict[Doubt, list[Cause]] = {}
        self._of_state: dict[AnyTable, dict[date, list[Cause]]] = {}
        self._first_days: dict[AnyTable, dict[Cause, date]] = {}  # Of each cause in `_of_state`.

    def explain(self, table: AnyTable, status: DayStatus) -> None:
        state = self._states.get(table.id, {}).get(status.day)
        last = state.last if state else None
        # If today's logic could not publish the day, what holds it is why it shows the earlier one.
        was_tried = last and not last.state.is_good and not is_other_logic(table, last.logic)
        tried = [d for d in status.own_doubts if was_tried and d.code is DoubtCode.OTHER_LOGIC]
        doubts = (doubt for doubt in status.own_doubts if doubt not in tried)
        own = [c for doubt in doubts for c in self._from_doubt(table, doubt, status, last)]
        if status.state is not State.PUBLISHED and (status.state or not status.doubts):
            # A stale day will get a new state. An unreadable file is what makes a day partial.
            explained = [cause for cause in own if _explains(cause, status)]
            found = explained or self._from_state(table, status, last)
            self._of_state.setdefault(table, {})[status.day] = found
            first_days = self._first_days.setdefault(table, {})
            first_days |= {c: min(status.day, first_days.get(c, date.max)) for c in found}
            own += found
            self._of_doubt |= dict.fromkeys(tried, found)
        for cause in (*own, *(c for doubt in status.doubts for c in self._of_doubt.get(doubt, ()))):
            if status.day not in cause.origins.get(table, ()):
                cause.reaches.setdefault(table, set()).add(status.day)

    def _from_doubt(
        self, table: AnyTable, doubt: Doubt, status: DayStatus, last: Attempt | None
    ) -> list[Cause]:
        source = self._catalog.tables.get(doubt.changed_input) if doubt.changed_input else None
        found = []
        if source and self._status.of(source.id, doubt.day).state in (State.HELD, State.FAILED):
            found = self._of_state.get(source, {}).get(doubt.day, [])
        if not found:
            message = _message(doubt, last)
            is_shared = doubt.code in (DoubtCode.STALE, DoubtCode.OTHER_LOGIC)
            key = message if is_shared else (table, _subject(doubt, last))
            found = [self._add(doubt.code, key, message, table, status.day, last)]
            found[0].doubts.append(doubt)
        self._of_doubt[doubt] = found
        return found

    def _from_state(self, table: AnyTable, status: DayStatus, last: Attempt | None) -> list[Cause]:
        may_inherit = last is None or is_inherited(self._status, table, last)
        if may_inherit and (found := list(dict.fromkeys(self._of_inputs(table, status)))):
            return found
        if status.state is None:
            message = "These days have not been loaded since they ended."
            # Sources are loaded by one run, and tables whose inputs are ready by another.
            return [self._add(NOT_LOADED, table.id.layer, message, table, status.day, None)]
        message = last.message if last else ""
        # An outage is one cause, however many of a company's tables it stops.
        key = (message, table.job if status.state is State.FAILED else table)
        return [self._add(status.state, key, message, table, status.day, last)]

    def _of_inputs(self, table: AnyTable, status: DayStatus) -> Iterator[Cause]:
        for read in table.inputs:
            if read.reading is Reading.HISTORY:
                first_days = self._first_days.get(read.table, {})
                yield from (cause for cause, day in first_days.items() if day <= status.day)
            elif read.window and status.state is State.PARTIAL:
                of_state = self._of_state.get(read.table, {})
                for day in span(*read.window.around(status.day)):
                    yield from of_state.get(day, ())
            elif read.reading is not Reading.LOOKUP or status.state in (None, State.FAILED):
                yield from self._of_state.get(read.table, {}).get(status.day, ())

    def _add(
        self, code: str, key: object, message: str, table: AnyTable, day: date, last: Attempt | None
    ) -> Cause:
        cause = self.causes.setdefault((code, key), Cause(code))
        cause.messages[day] = message
        if last and day not in cause.origins.get(table, ()):
            cause.attempts.append(last)
        cause.origins.setdefault(table, set()).add(day)
        return cause


def _subject(doubt: Doubt, last: Attempt | None) -> str:
    """A table's odd days are one cause, whatever their figures, if the same thing is odd."""
    if doubt.code is DoubtCode.TIE_OUT:
        return doubt.cause.partition(".")[0]  # It begins with its tie-out and its company.
    if not last or doubt.code not in (DoubtCode.UNUSUAL_AMOUNT, DoubtCode.UNUSUAL_CONTENT):
        return ""
    findings = (each for check in last.checks if not check.passed for each in check.findings)
    # What follows an underscore in a key is a count.
    return next((each.key.partition("_")[0] for each in findings if each.code == doubt.code), "")


def _explains(cause: Cause, status: DayStatus) -> bool:
    if cause.code == DoubtCode.UNREADABLE_FILE:
        return status.state is State.PARTIAL
    return cause.code == DoubtCode.STALE


def _message(doubt: Doubt, last: Attempt | None) -> str:
    if doubt.code is DoubtCode.TIE_OUT:
        return f"A witness disagrees. {doubt.cause}"
    if doubt.changed_input:
        return f"{doubt.changed_input} has changed since these days were built."
    checks = last.checks if last else ()
    found = (c.summary for c in checks if any(f.code is doubt.code for f in c.findings))
    return next(found, doubt.code.kind.meaning)
