"""Applies releases to a day's checks, and holds the day if one still blocks."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from lavoro_lake.model.caching import cached_property
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.commit.transaction import Transaction
from lavoro_lake.quality.days.changed_rows import CHANGES
from lavoro_lake.quality.days.checks import DELIVERY
from lavoro_lake.quality.days.rules_check import RulesDetails
from lavoro_lake.quality.days.vanished_rows import VANISHED
from lavoro_lake.quality.values.check import VALUES
from lavoro_lake.quality.volume.check import VOLUME
from lavoro_lake.records.attempt import Attempt, Check, Finding, State, States
from lavoro_lake.records.files.releases import Release, read_releases
from lavoro_lake.status.releasable import can_be_released, release_command

_OF_THE_UNUSUAL = (VOLUME, VALUES, CHANGES)  # The checks that find a day odd, and not wrong.


def origins_of(table: AnyTable) -> set[AnyTable]:
    """Find the bronze tables whose same day this table's day is made of."""
    return {origin for origin in table.daily_lineage if origin.id.layer is Layer.BRONZE}


def loads_behind(table: AnyTable, attempt: Attempt, states: States) -> tuple[str, ...]:
    if table.id.layer is Layer.BRONZE:
        return tuple(sorted(attempt.inputs))
    found = (states.get(origin.id, {}).get(attempt.day) for origin in origins_of(table))
    return tuple(sorted(load for s in found if s and s.published for load in s.published.inputs))


def result_of(attempt: Attempt) -> str:
    """Hash what a person saw on releasing a day. Under other logic, only that stays released."""
    details = filter(None, (check.details.read_as(RulesDetails) for check in attempt.checks))
    holding = sorted(r.rule for each in details for r in each.broken_rules if r.action == "hold")
    tallies = (attempt.ledger.valid, attempt.ledger.rejected)
    seen = [(tally.rows, f"{tally.amount:.2f}") for tally in tallies]
    return digest_of((seen, holding), 12)


class Holds:
    """What was decided about some days of the table that a transaction builds."""

    def __init__(self, transaction: Transaction, days: Sequence[date]) -> None:
        self._transaction = transaction
        self._table = transaction.table
        self._store = transaction.lake.bronze
        self._days = days
        self.approved: list[Release] = []  # Given by the reason for a change, and not on record.

    def settle(self, attempt: Attempt) -> Attempt:
        """Pass the checks that a release covers, and hold the day if any other still blocks."""
        attempt = self.with_releases(attempt)
        if not (held := [check for check in attempt.checks if check.holds]):
            return attempt
        message = " ".join(check.summary for check in held)
        return replace(attempt, state=State.HELD, message=message, version=None)

    def with_releases(self, attempt: Attempt) -> Attempt:
        return replace(attempt, checks=tuple(self._settled(attempt, c) for c in attempt.checks))

    def release_of(
        self, attempt: Attempt, check: str, findings: Collection[Finding] = ()
    ) -> Release | None:
        if not can_be_released(attempt):
            return None
        keys = {finding.key for finding in findings if finding.key}
        for release in reversed(self._releases):
            if (
                release.day == attempt.day
                and check in release.checks
                and keys <= {*release.findings}
                and self._saw_this_result(release, attempt)
            ):
                # Extracting the same rows again says nothing new about their volume or their keys.
                is_of_keys = check == CHANGES and all(finding.key for finding in findings)
                alike = (check == VOLUME or is_of_keys) and release.source == attempt.ledger.source
                # That a file has no rows of the day is true whatever other files arrive.
                if alike or check == DELIVERY or release.loads == self._loads(attempt):
                    return release
        # Whoever accepted that rows vanished from a load has accepted that the day is short.
        for release in reversed(self._releases_in_bronze if check in (VOLUME, CHANGES) else []):
            is_of_day = release.day == attempt.day and VANISHED in release.checks
            if is_of_day and set(release.loads) <= set(self._loads(attempt)):
                return release
        return self._approval_of(attempt, check, keys)

    def _saw_this_result(self, release: Release, attempt: Attempt) -> bool:
        """Under the logic that it was given for, the same loads can only give the same result."""
        if release.logic == attempt.logic:
            return True
        if release.result:
            return release.result == result_of(attempt)
        # An earlier version recorded neither. What it released is what the day shows.
        state = self._states.get(self._table.id, {}).get(attempt.day)
        shown = state and (state.published or state.last)
        return bool(
            shown and (shown.logic == attempt.logic or result_of(shown) == result_of(attempt))
        )

    def _approval_of(self, attempt: Attempt, check: str, keys: set[str]) -> Release | None:
        """The reason for a change of logic covers what the change makes unusual, and no more."""
        run, table = self._transaction.run, self._table
        if not (run.approval and check in _OF_THE_UNUSUAL):
            return None
        state = self._states.get(table.id, {}).get(attempt.day)
        if not state or state.last.logic == attempt.logic:
            return None
        last = state.last
        # If the check is newer than the day, only other figures show that the change is at work.
        has_moved = last.ledger.valid != attempt.ledger.valid
        was_in_doubt = not next((c.passed for c in last.checks if c.name == check), has_moved)
        drivers = (str(driver.id) for driver in table.driving if str(driver.id) in last.inputs)
        has_new_rows = any(last.inputs[name] != attempt.inputs.get(name) for name in drivers)
        # A day that failed, or that an input held, has never been through the check.
        if was_in_doubt or has_new_rows or not (last.version or last.ledger.source.rows):
            return None
        return Release(
            day=attempt.day,
            loads=self._loads(attempt),
            checks=(check,),
            decided_at=self._transaction.started_at,
            by=run.approval.by,
            reason=run.approval.reason,
            new_normal=any(
                r.new_normal for r in self._releases if r.day == attempt.day and check in r.checks
            ),
            source=attempt.ledger.source,
            run_id=run.id,
            findings=tuple(sorted(keys)),
            logic=attempt.logic,
            result=result_of(attempt),
        )

    def _settled(self, attempt: Attempt, check: Check) -> Check:
        if check.passed:
            return check
        if release := self.release_of(attempt, check.name, check.findings):
            if release not in (*self._releases, *self._releases_in_bronze, *self.approved):
                self.approved.append(release)
            released = replace(check.release, by=release.by, reason=release.reason)
            summary = f"Released by {release.by}: {release.reason.rstrip('.')}. {check.summary}"
            return replace(check, passed=True, summary=summary, release=released)
        if check.holds and can_be_released(attempt):
            command = release_command(self._table, [attempt.day])
            return replace(check, release=replace(check.release, command=command))
        return check

    def _loads(self, attempt: Attempt) -> tuple[str, ...]:
        return loads_behind(self._table, attempt, self._states)

    @cached_property
    def _states(self) -> States:
        tables = {table.id for table in (self._table, *origins_of(self._table))}
        return self._transaction.control.states(
            self._transaction.session, tables, self._days, checks=True
        )

    @cached_property
    def _releases(self) -> list[Release]:
        return read_releases(self._store, self._table.id, self._days)

    @cached_property
    def _releases_in_bronze(self) -> list[Release]:
        return [
            release
            for driver in self._table.driving
            for release in read_releases(self._store, driver.id, self._days)
        ]
