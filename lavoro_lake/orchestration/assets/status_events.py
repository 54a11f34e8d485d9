"""Keeps what Dagster shows of each day equal to the day's status in the warehouse.

A run changes the status of days and tables that it did not select, and so do commands that are no
run. So the untrusted days that Dagster shows are noted, and whatever has changed is reported again.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import date
from heapq import nsmallest

import dagster as dg

from lavoro_lake.lake import Lake
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.model.table import AnyTable
from lavoro_lake.orchestration.assets import trusted
from lavoro_lake.orchestration.assets.check_results import Result, declared_checks, results_of
from lavoro_lake.orchestration.assets.events import Event, Events
from lavoro_lake.orchestration.assets.shown_days import ShownDay, read_shown_days, write_shown_days
from lavoro_lake.orchestration.assets.specs import key_of
from lavoro_lake.orchestration.runtime.runs import days_of_other_runs, has_newer_run
from lavoro_lake.records.attempt import Attempt, States
from lavoro_lake.records.ctl.differences import open_differences
from lavoro_lake.status.causes import UntrustedDays

Days = Mapping[AnyTable, Collection[date]]
_NOT_DUE = ShownDay.of(trusted.NOT_DUE)
# Changed days that one run reports, besides its own. `situacao_dos_dias` sees to the rest.
_MOST_CHANGES = 20_000


class StatusEvents:
    def __init__(
        self,
        instance: dg.DagsterInstance,
        lake: Lake,
        run_id: str | None = None,
        most_rows: int | None = None,
    ) -> None:
        self._instance = instance
        self._lake = lake
        self._run_id = run_id
        self._shown = read_shown_days(instance, lake.catalog)
        self.untrusted = UntrustedDays.read(lake, most_rows)
        self._results = self._untrusted_results()
        self._to_show = {table: self._notes(table) for table in self._results}
        # Dagster ranks a run's results by when it was planned, so a newer one would hide them.
        self._left_to_others = days_of_other_runs(instance, lake.catalog, run_id)

    def changed(self) -> dict[AnyTable, set[date]]:
        """Find the days that Dagster shows wrongly."""
        found, is_due = {}, self._lake.settings.is_due
        for table in self._lake.catalog.tables.values():
            shown = self._shown.get(str(table.id), {})
            waiting = {day: _NOT_DUE for day in shown if shown[day] == _NOT_DUE and not is_due(day)}
            right = waiting | self._to_show[table]
            differing = {day for day in {*shown, *right} if shown.get(day) != right.get(day)}
            if days := differing - self._left_to_others:
                found[table] = days
        return found

    def report(self, events: Events, built: Days, planned: Days) -> Iterator[Event]:
        """Report the days that a run has built or has planned, and the days that have changed."""
        changed = _latest(self.changed(), _MOST_CHANGES)
        others = {
            table: days
            for table in {*planned, *changed}
            if (
                days := {*planned.get(table, ()), *changed.get(table, ())} - {*built.get(table, ())}
            )
        }
        states = self._read(others)
        for table in self._lake.catalog.ordered([*built, *others]):
            results = {day: [self._result(table, day)] for day in built.get(table, ())}
            for day in others.get(table, ()):
                last, is_planned = _last(states, table, day), day in planned.get(table, ())
                results[day] = self._of_recorded(table, day, last, is_planned)
            yield from self._of_table(events, table, dict(sorted(results.items())))
        if self._run_id and has_newer_run(self._instance, self._run_id):
            self._note_hidden_results(planned)
        write_shown_days(self._instance, self._shown)

    def report_whole(self, events: Events, tables: Collection[AnyTable]) -> Iterator[Event]:
        """Give each check one result: of the latest untrusted day that fails it, or the latest."""
        catalog = self._lake.catalog
        with self._lake.warehouse.reader() as session:
            known = self._lake.control.states(session, [table.id for table in tables])
        latest = {table: sorted(known.get(table.id, ()))[-1:] for table in tables}
        states = self._read({table: [*latest[table], *self._results[table]] for table in tables})
        for table in tables:
            found = {result.name: result for result in results_of(catalog, table, None)}
            for day in (*latest[table], *self._results[table]):
                for result in results_of(catalog, table, _last(states, table, day)):
                    if not result.passed or (day in latest[table] and found[result.name].passed):
                        text = f"On {day}: {result.description}"
                        found[result.name] = replace(result, description=text)
            for result in (*found.values(), self._summary(table)):
                yield events.of_table(table, result)

    def _of_table(
        self, events: Events, table: AnyTable, results: Mapping[date, list[Result]]
    ) -> Iterator[Event]:
        """`trusted` is the last of each day's results."""
        shown, to_show = self._shown.setdefault(str(table.id), {}), self._to_show[table]
        needs_summary = bool(to_show or shown)
        yield from events.of_days(table, results)
        for day, (*_, result) in results.items():
            earlier_labels = shown.pop(day).labels if day in shown else ()
            if earlier_labels or not result.passed:
                needs_summary = True
                metadata = trusted.partition_metadata(result, earlier_labels)
                if events.has_partition(day):
                    yield dg.AssetObservation(key_of(table.id), None, metadata, str(day))
            if note := _NOT_DUE if result is trusted.NOT_DUE else to_show.get(day):
                shown[day] = note
        if needs_summary:
            yield events.of_table(table, self._summary(table))

    def _of_recorded(
        self, table: AnyTable, day: date, last: Attempt | None, is_planned: bool
    ) -> list[Result]:
        """Give the results of a day that this run did not build."""
        shown = self._shown.get(str(table.id), {}).get(day)
        wanted = {*(shown.checks if shown else ()), *_failed_checks(last)}
        results = results_of(self._lake.catalog, table, last)
        results = [result for result in results if is_planned or result.name in wanted]
        if last is None and day not in self._results[table]:
            is_due = self._lake.settings.is_due(day)
            return [*results, trusted.not_loaded(table, day) if is_due else trusted.NOT_DUE]
        return [*results, self._result(table, day)]

    def _note_hidden_results(self, planned: Days) -> None:
        """Have the days reported again on which a run that was created later came first."""
        storage = self._instance.event_log_storage
        for table, days in planned.items():
            check = dg.AssetCheckKey(key_of(table.id), trusted.TRUSTED)
            shown = self._shown.setdefault(str(table.id), {})
            checks = tuple(declared_checks(self._lake.catalog, table))
            for info in storage.get_asset_check_partition_info([check], None, [*map(str, days)]):
                if info.latest_planned_run_id != self._run_id:
                    day = date.fromisoformat(str(info.partition_key))
                    labels = shown[day].labels if day in shown else ()
                    shown[day] = ShownDay(digest="", labels=labels, checks=checks)

    def _result(self, table: AnyTable, day: date) -> Result:
        return self._results[table].get(day, trusted.IS_TRUSTED)

    def _summary(self, table: AnyTable) -> Result:
        statuses = self.untrusted.status.untrusted(table.id).values()
        return trusted.summary(list(statuses), self._results[table])

    def _notes(self, table: AnyTable) -> dict[date, ShownDay]:
        return {
            day: ShownDay.of(result, _failed_checks(_last(self.untrusted.states, table, day)))
            for day, result in self._results[table].items()
        }

    def _untrusted_results(self) -> dict[AnyTable, dict[date, Result]]:
        lake, untrusted = self._lake, self.untrusted
        differing = [
            t.id for c in untrusted.causes if c.code == DoubtCode.DIFFERS for t in c.tables
        ]
        differences = []
        if differing:
            with lake.warehouse.reader() as session:
                differences = open_differences(lake.control, session, differing)
        results = {}
        for table in lake.catalog.tables.values():
            causes = untrusted.causes_by_day(table)
            results[table] = {
                day: trusted.untrusted(lake, table, status, causes.get(day, ()), differences)
                for day, status in untrusted.status.untrusted(table.id).items()
            }
        return results

    def _read(self, days: Days) -> States:
        if not days:
            return {}
        with self._lake.warehouse.reader() as session:
            tables, every_day = [table.id for table in days], set[date]().union(*days.values())
            return self._lake.control.states(session, tables, every_day, checks=True)


def _latest(days: Days, most: int) -> Days:
    """Take the tables in turns, so that each gets its summary and its latest days at once."""
    ranked = (
        (place, table, day)
        for table, own in days.items()
        for place, day in enumerate(sorted(own, reverse=True))
    )
    chosen: dict[AnyTable, list[date]] = {}
    for _, table, day in nsmallest(most, ranked, key=lambda each: each[0]):
        chosen.setdefault(table, []).append(day)
    return chosen


def _last(states: States, table: AnyTable, day: date) -> Attempt | None:
    state = states.get(table.id, {}).get(day)
    return state.last if state else None


def _failed_checks(attempt: Attempt | None) -> list[str]:
    return [check.name for check in attempt.checks if not check.passed] if attempt else []
