"""Which days may be built, are stale or were missed, going by the records and the time."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from lavoro_lake.model.days import ONE_DAY, describe, now, span, stretches
from lavoro_lake.model.kinds import Dimension
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.settings import Settings
from lavoro_lake.model.sources import Source
from lavoro_lake.model.table import AnyTable, Input, Reading
from lavoro_lake.pipeline.timeline import Timeline
from lavoro_lake.records.attempt import Attempt, DayState, State, States
from lavoro_lake.records.shapes import CONTRACT, shape_of
from lavoro_lake.records.states import Outline, outlines_of

Work = Mapping[AnyTable, set[date]]


@dataclass(frozen=True)
class Gate:
    """The best state that a day can reach, given its inputs, and why it is no better."""

    state: State = State.PUBLISHED
    message: str = ""
    missing_companies: tuple[str, ...] = ()
    missing_amount: Decimal = Decimal(0)


def last_overdue(settings: Settings, instant: datetime) -> date | None:
    """Give the latest day whose `publish_by` has passed, if the lake has one."""
    if settings.publish_by is None:
        return None
    local = instant.astimezone(ZoneInfo(settings.timezone))
    due = datetime.combine(
        local.date(), settings.publish_by, settings.publish_by.tzinfo or local.tzinfo
    )
    return local.date() - ONE_DAY * (1 if local >= due else 2)


class Planner:
    def __init__(self, settings: Settings, states: States, at: datetime | None = None) -> None:
        self._overdue = last_overdue(settings, at or now())
        self._settings = settings
        self._states = states
        self._timelines: dict[AnyTable, Timeline] = {}
        self._stale: dict[AnyTable, frozenset[date]] = {}
        self._reads: dict[AnyTable, list[tuple[str, Timeline, Reading]]] = {}

    def state(self, table: AnyTable, day: date) -> DayState | None:
        return self._states.get(table.id, {}).get(day)

    def published(self, table: AnyTable, day: date) -> Attempt | None:
        state = self.state(table, day) if table.is_active(day) else None
        return state.published if state else None

    def outlines(self, table: AnyTable) -> Mapping[date, Outline]:
        return self._timeline(table).outlines

    def days_in(self, table: AnyTable, state: State) -> set[date]:
        """Find the days whose last attempt ended so."""
        return {day for day, outline in self.outlines(table).items() if outline.state is state}

    def has_published(self, table: AnyTable) -> bool:
        return self._timeline(table).has_published

    def snapshots(self, table: AnyTable) -> Sequence[date]:
        return self._timeline(table).snapshots

    def snapshot_for(self, table: AnyTable, day: date) -> date | None:
        return self._timeline(table).snapshot_for(day)

    def versions(self, table: AnyTable, day: date) -> dict[str, str]:
        """Describe what a day would be built from. It is stale once this changes."""
        found = {} if table.id.layer is Layer.BRONZE else {CONTRACT: shape_of(table).digest}
        for name, timeline, reading in self._read_by(table):
            if version := timeline.version(reading, day):
                found[name] = version
        if self._stops_waiting(table, day):
            found["publish_by"] = "passed"
        return found

    def gate(self, table: AnyTable, day: date) -> Gate:
        gates = [gate for read in table.inputs for gate in self._gates(table, read, day)]
        if self._stops_waiting(table, day):
            gates = [replace(gate, state=State.PARTIAL) for gate in gates]
        if not gates:
            return Gate()
        worst = max((gate.state for gate in gates), key=list(State).index)
        reasons = dict.fromkeys(gate.message for gate in gates if gate.state is worst)
        return Gate(
            worst,
            " ".join(reasons),
            tuple(sorted({name for gate in gates for name in gate.missing_companies})),
            sum((gate.missing_amount for gate in gates), Decimal(0)),
        )

    def is_stale(self, table: AnyTable, day: date) -> bool:
        """Tell whether a silver or gold day is behind its inputs.

        A held day is not stale until an input changes, so it is not tried again in vain.
        """
        if table.id.layer is Layer.BRONZE or not table.is_active(day):
            return False
        if outline := self.outlines(table).get(day):
            return outline.inputs != self.versions(table, day)
        has_input = any(self.published(source, day) for source in table.daily_inputs)
        return has_input and self.gate(table, day).state.is_good

    def stale(self, tables: Iterable[AnyTable]) -> Work:
        return {table: days for table in tables if (days := self.stale_days(table))}

    def stale_days(self, table: AnyTable) -> set[date]:
        if table.id.layer is Layer.BRONZE:
            return set()
        if table not in self._stale:
            known = [table, *(read.table for read in table.inputs)]
            days = set[date]().union(*map(self.outlines, known))
            in_lake = (day for day in days if day >= self._settings.start_date)
            self._stale[table] = frozenset(day for day in in_lake if self.is_stale(table, day))
        return set(self._stale[table])

    def outdated_by(self, table: AnyTable, inputs: Collection[AnyTable]) -> set[date]:
        """Find the days that were built, and are stale for a change in one of these inputs."""
        names = [input_name(read) for read in table.inputs if read.table in inputs]
        outlines = self.outlines(table)

        def has_changed(day: date) -> bool:
            then, since = outlines[day].inputs, self.versions(table, day)
            return any(then.get(name) != since.get(name) for name in names)

        stale = self.stale_days(table) if names else set()
        return set(filter(has_changed, stale.intersection(outlines)))

    def missed(self, tables: Iterable[AnyTable], today: date) -> Work:
        """List the ended days that never loaded, failed, or were loaded before they ended."""
        ended = set(span(self._settings.start_date, today - ONE_DAY))
        work = {}
        for table in tables:
            never = filter(table.is_active, ended.difference(self.outlines(table)))
            failed = self.days_in(table, State.FAILED)
            work[table] = ended & {*never, *failed, *self._timeline(table).early}
        return {table: days for table, days in work.items() if days}

    def behind(self, tables: Collection[AnyTable], today: date) -> Work:
        missed, stale = self.missed(tables, today), self.stale(tables)
        return {t: missed.get(t, set()) | stale.get(t, set()) for t in missed.keys() | stale.keys()}

    def _stops_waiting(self, table: AnyTable, day: date) -> bool:
        """Tell whether an overdue gold day has a healthy company, and waits only for others."""
        if table.company or self._overdue is None or day > self._overdue:
            return False
        gates = (gate for read in table.inputs for gate in self._gates(table, read, day))
        awaited = [gate.missing_companies for gate in gates if not gate.state.is_good]
        healthy = {t.company.name for t in table.daily_inputs if t.company and t.is_active(day)}
        return bool(awaited and all(awaited) and healthy.difference(*awaited))

    def _gates(self, table: AnyTable, read: Input, day: date) -> Iterator[Gate]:
        """Yield each way in which one input falls short."""
        source = read.table
        if not source.is_active(day):
            return
        if read.reading is Reading.LOOKUP:
            needs_one = source.is_snapshot and not source.shows_only_the_present
            if needs_one and not self.snapshots(source):
                state = self.state(source, day)
                why = state.last.message if state and state.last.message else "Load it."
                yield _short(table, source, State.FAILED, f"{source.id} has no snapshot yet. {why}")
            return
        last = self.outlines(source).get(day)
        carries_over = isinstance(table.declaration, Dimension) and source.is_snapshot
        if carries_over and (last.state is State.PUBLISHED if last else self.snapshots(source)):
            return  # A dimension keeps a company's members through days without a snapshot.
        if last is None:
            yield _short(table, source, State.FAILED, f"{source.id} has not loaded this day.")
        elif not last.state.is_good:
            verb = "is held" if last.state is State.HELD else "failed"
            yield _short(table, source, last.state, f"{source.id} {verb}.")
        elif last.state is State.PARTIAL:
            lacks = self._states[source.id][day].last
            amount = lacks.missing_amount if source in table.driving else Decimal(0)
            yield Gate(State.PARTIAL, f"{source.id} is partial.", lacks.missing_companies, amount)
        elif source.is_snapshot and not last.is_extracted and self._others_have_one(table, day):
            missing = (source.company.name,) if source.company else ()
            yield Gate(State.PARTIAL, f"{source.id} has no snapshot of this day.", missing)
        if read.reading is Reading.HISTORY:
            doubtful = self._timeline(source).doubtful
            if earlier := doubtful[: bisect_left(doubtful, day)]:
                message = f"It builds on {source.id}, which is not whole on {describe(earlier)}."
                yield Gate(State.PARTIAL, message)
            days = self._timeline(source).days
            if days and days[0] < self._settings.start_date and _has_opening(source):
                # The new first day takes those days again, as its opening balance.
                yield Gate(
                    State.PARTIAL,
                    f"{source.id} has days before start_date, which may be counted twice. "
                    f"Put start_date back to {days[0]}.",
                )

    def _others_have_one(self, table: AnyTable, day: date) -> bool:
        taken = (self.outlines(t).get(day) for t in table.driving if t.is_active(day))
        return any(outline and outline.shows_extraction for outline in taken)

    def _timeline(self, table: AnyTable) -> Timeline:
        if table not in self._timelines:
            outlines = outlines_of(self._states.get(table.id, {}))
            self._timelines[table] = Timeline(table, outlines, self._settings)
        return self._timelines[table]

    def _read_by(self, table: AnyTable) -> list[tuple[str, Timeline, Reading]]:
        if table not in self._reads:
            reads = table.inputs
            self._reads[table] = [
                (input_name(r), self._timeline(r.table), r.reading) for r in reads
            ]
        return self._reads[table]


def input_name(read: Input) -> str:
    """Name an input as an attempt records it."""
    name = str(read.table.id)
    return name if read.reading is Reading.SAME_DAY else f"{name} {read.reading}"


def _has_opening(table: AnyTable) -> bool:
    """Tell whether the table's first day also holds every earlier row."""
    if isinstance(table.declaration, Source):
        return table.declaration.opening
    return any(map(_has_opening, table.driving))


def _short(table: AnyTable, source: AnyTable, state: State, message: str) -> Gate:
    """Gold goes on without a company that is not required."""
    company = source.company
    if company is None or company is table.company:
        return Gate(state, message)
    return Gate(state if company.required else State.PARTIAL, message, (company.name,))


def as_runs(work: Work) -> list[tuple[list[AnyTable], list[date]]]:
    """Group work into runs, each a set of tables over consecutive days."""
    by_day: dict[date, list[AnyTable]] = {}
    for table, days in work.items():
        for day in days:
            by_day.setdefault(day, []).append(table)
    by_tables: dict[tuple[AnyTable, ...], list[date]] = {}
    for day, tables in by_day.items():
        by_tables.setdefault(tuple(tables), []).append(day)
    runs = [(list(tables), run) for tables, days in by_tables.items() for run in stretches(days)]
    return sorted(runs, key=lambda run: run[1][0])


def with_consequences(work: Work, tables: Iterable[AnyTable]) -> Work:
    """Add the same days of whatever reads the work's tables. `tables` come inputs first."""
    grown: dict[AnyTable, set[date]] = {}
    for table in tables:
        if days := set(work.get(table, ())).union(*(grown.get(t, ()) for t in table.daily_inputs)):
            grown[table] = days
    return grown
