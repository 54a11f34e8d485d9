"""Applies releases to a day's checks, and holds the day if one still blocks."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.publishing import Transaction
from lavoro_lake.quality.audit import LEDGER
from lavoro_lake.quality.volume.check import VOLUME
from lavoro_lake.records.attempt import RELEASED_BY, Attempt, Check, State, States
from lavoro_lake.records.verdicts import Release, read_releases


def origins_of(table: AnyTable) -> set[AnyTable]:
    """Find the bronze tables whose same day this table's day is made of."""
    return {origin for origin in table.daily_lineage if origin.id.layer is Layer.BRONZE}


def loads_behind(table: AnyTable, attempt: Attempt, states: States) -> tuple[str, ...]:
    if table.id.layer is Layer.BRONZE:
        return tuple(sorted(attempt.inputs))
    found = (states.get(origin.id, {}).get(attempt.day) for origin in origins_of(table))
    return tuple(sorted(load for s in found if s and s.published for load in s.published.inputs))


def can_be_released(attempt: Attempt) -> bool:
    """Nobody can vouch for rows that the lake itself has lost or multiplied."""
    if any(check.holds and check.name == LEDGER for check in attempt.checks):
        return False
    # Gold would leave out its rejected rows, and no longer add up to silver.
    return not (attempt.table.layer is Layer.GOLD and attempt.ledger.rejected.rows)


def release_command(table: AnyTable, days: Collection[date]) -> str:
    until = f" --to {max(days)}" if len(days) > 1 else ""
    return f'lavoro release {table.id} {min(days)}{until} --reason "..."'


class Holds:
    """What was decided about some days of the table that a transaction builds."""

    def __init__(self, transaction: Transaction, days: Sequence[date]) -> None:
        self._transaction = transaction
        self._table = transaction.table
        self._store = transaction.lake.bronze
        self._days = days

    def settle(self, attempt: Attempt) -> Attempt:
        """Pass the checks that a release covers, and hold the day if any other still blocks."""
        checks = [self._settled(attempt, check) for check in attempt.checks]
        attempt = replace(attempt, checks=tuple(checks))
        if not (held := [check for check in checks if check.holds]):
            return attempt
        message = " ".join(check.summary for check in held)
        return replace(attempt, state=State.HELD, message=message, version=None)

    def release_of(self, attempt: Attempt, check: str) -> Release | None:
        if not can_be_released(attempt):
            return None
        for release in reversed(self._releases):
            if release.day == attempt.day and check in release.checks:
                # Extracting the same rows again says nothing new about their volume.
                alike = check == VOLUME and release.source == attempt.ledger.source
                if alike or release.loads == self._loads(attempt):
                    return release
        # Whoever accepted that rows vanished from a load has accepted that the day is short.
        for release in reversed(self._releases_in_bronze if check == VOLUME else []):
            if release.day == attempt.day and set(release.loads) <= set(self._loads(attempt)):
                return release
        return None

    def _settled(self, attempt: Attempt, check: Check) -> Check:
        if check.passed:
            return check
        if release := self.release_of(attempt, check.name):
            facts = {RELEASED_BY: release.by, "release reason": release.reason}
            summary = f"Released by {release.by}: {release.reason}. {check.summary}"
            return replace(check, passed=True, summary=summary, facts={**check.facts, **facts})
        if check.holds and can_be_released(attempt):
            command = release_command(self._table, [attempt.day])
            return replace(check, facts={**check.facts, "release": command})
        return check

    def _loads(self, attempt: Attempt) -> tuple[str, ...]:
        return loads_behind(self._table, attempt, self._states)

    @cached_property
    def _states(self) -> States:
        tables = {table.id for table in (self._table, *origins_of(self._table))}
        return self._transaction.control.states(self._transaction.session, tables, self._days)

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
