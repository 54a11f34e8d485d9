"""What is wrong with the lake now, and what to do about each thing."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lavoro_lake.model.days import describe
from lavoro_lake.model.kinds import Frozen
from lavoro_lake.model.naming import TableId
from lavoro_lake.model.phrases import command
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.freezing import CLOSE
from lavoro_lake.pipeline.holds import can_be_released, release_command
from lavoro_lake.pipeline.lake import Lake
from lavoro_lake.pipeline.planner import Planner
from lavoro_lake.pipeline.summary import summarise
from lavoro_lake.quality.drift import SCHEMA
from lavoro_lake.quality.volume.check import VOLUME
from lavoro_lake.records.attempt import Attempt, DayState, State
from lavoro_lake.records.closes import closes_in_force, month_of

WARNING = "warning"


@dataclass(frozen=True)
class Finding:
    table: TableId
    kind: str
    days: Collection[date]
    cause: str
    next_step: str

    @property
    def is_fault(self) -> bool:
        return self.kind in (State.HELD.name.lower(), State.FAILED.name.lower())

    @property
    def affects_numbers(self) -> bool:
        return self.kind != WARNING

    def __str__(self) -> str:
        heading = f"{self.kind.upper()}  {self.table}  {describe(self.days)}".strip()
        return f"{heading}\n  {self.cause}\n  Next: {self.next_step}"


def findings(lake: Lake) -> list[Finding]:
    """List them inputs first, so that a cause comes before its effects."""
    states = lake.states()
    planner = Planner(lake.settings, states)
    tables = lake.catalog.tables.values()
    stale, missed = planner.stale(tables), planner.missed(tables, lake.today())
    found: list[Finding] = []
    for table in tables:
        known, outlines = states.get(table.id, {}), planner.outlines(table)
        behind = stale.get(table, set())
        doubtful = [d for d, o in outlines.items() if o.state is not State.PUBLISHED]
        found += _unpublished(table, [known[d].last for d in doubtful if d not in behind], planner)
        if behind:
            cause = "Its inputs or its contract have changed since it was built."
            found.append(Finding(table.id, "stale", behind, cause, _rerun(table, behind, "--only")))
        if never := missed.get(table, set()) - behind - planner.days_in(table, State.FAILED):
            cause = "These days have not been loaded since they ended."
            found.append(Finding(table.id, "missed", never, cause, _rerun(table, never)))
        if isinstance(table.declaration, Frozen):
            found += _closed_months(lake, table, known)
        found += _warnings(table, [known[d].last for d, o in outlines.items() if o.has_alerts])
        if outlines:
            _, latest = max((outline.sequence, day) for day, outline in outlines.items())
            found += _undated(known[latest].last)
    return found


def _unpublished(table: AnyTable, last: Iterable[Attempt], planner: Planner) -> Iterator[Finding]:
    for line in summarise(last):
        inherited = planner.gate(table, line.days[0]).state is line.state
        mend = "mend that input" if inherited else "mend the cause"
        step = f"{mend}, then {_rerun(table, line.days)}"
        if line.state is State.HELD and (commands := _releases(table, line.days, planner)):
            step = f"if the figures are right, {' and '.join(commands)}; if not, {step}"
        yield Finding(table.id, line.state.name.lower(), line.days, line.message, step)


def _releases(table: AnyTable, days: Collection[date], planner: Planner) -> list[str]:
    """Give the commands that would end these days' holds, wherever in the lineage they lie."""
    last = [state.last for day in days if (state := planner.state(table, day))]
    held = [attempt for attempt in last if attempt.state is State.HELD]
    own = [attempt for attempt in held if any(check.holds for check in attempt.checks)]
    releasable = [attempt.day for attempt in own if can_be_released(attempt)]
    commands = [release_command(table, releasable)] if releasable else []
    if inherited := {attempt.day for attempt in held} - {attempt.day for attempt in own}:
        for source in table.daily_inputs:
            commands += _releases(source, inherited, planner)
    return list(dict.fromkeys(commands))


def _closed_months(
    lake: Lake, table: AnyTable, known: Mapping[date, DayState]
) -> Iterator[Finding]:
    for month, closes in sorted(closes_in_force(lake.bronze, table.id).items()):
        last = {day: known[day].last for day in known if month_of(day) == month}
        closed_at = max(close.closed_at for close in closes.values())
        if behind := {
            d for d, a in last.items() if a.state.is_good and a.extracted_at != closed_at
        }:
            cause = f"The close of {month} is on record, but its rows are not in the table yet."
            yield Finding(table.id, "stale", behind, cause, _rerun(table, behind, "--only"))
        for company, close in closes.items():
            gaps = {
                day: Decimal(check.facts[company.upper()]["difference"])
                for day, attempt in last.items()
                for check in attempt.checks
                if check.name == CLOSE and company.upper() in check.facts
            }
            if gaps:
                frozen, difference = close.total(company).amount, sum(gaps.values())
                cause = (
                    f"{company} was closed for {month} at {frozen:.2f} and is now "
                    f"{frozen + difference:.2f}, a difference of {difference:+.2f}."
                )
                step = f"tell accounting; the check `{CLOSE}` in the UI has each day's rows"
                yield Finding(table.id, "changed", gaps, cause, step)


def _warnings(table: AnyTable, last: Iterable[Attempt]) -> Iterator[Finding]:
    by_check: dict[str, dict[date, str]] = {}
    for attempt in last:
        for check in attempt.checks:
            if not check.passed and not check.blocking and check.name != CLOSE:
                by_check.setdefault(check.name, {})[attempt.day] = check.summary
    for name, summaries in by_check.items():
        cause = f"{max(summaries)}: {summaries[max(summaries)]}"
        step = f"see the check `{name}` in the UI"
        if name == VOLUME:
            step += f"; if the figures are right, {release_command(table, [max(summaries)])}"
        elif name == SCHEMA:
            step = f"lavoro schema {table.id} shows what is expected; "
            step += "restore the source, or add --accept"
        yield Finding(table.id, WARNING, summaries, cause, step)


def _undated(latest: Attempt) -> Iterator[Finding]:
    if latest.undated:
        cause = f"{latest.undated} source rows have a blank or impossible date, and are in no day."
        yield Finding(latest.table, WARNING, (), cause, "correct their dates at the source")


def _rerun(table: AnyTable, days: Collection[date], *flags: str) -> str:
    return command("run", [table.id], days, *flags)
