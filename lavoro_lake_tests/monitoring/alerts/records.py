"""A lake's records written by hand, for the pure steps of alerting."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import Home, parse_settings
from lavoro_lake.model.doubts import DoubtCode
from lavoro_lake.monitoring.alerts.incidents import open_incidents
from lavoro_lake.quality.volume.check import FlaggedVolumeDetails, SeriesDetails
from lavoro_lake.records.attempt import Attempt, Check, DayState, State
from lavoro_lake.status.day_status import DayStatus, Doubt
from lavoro_lake.status.lake_status import LakeStatus

BRONZE, SILVER, GOLD = "bronze.a_arquivo_pedidos", "a_arquivo_pedidos", "fato_vendas_diarias"


def catalog_of(settings="", companies="{a: {system: arquivo}, b: {system: arquivo}}"):
    text = f"start_date: 2026-01-01\ncompanies: {companies}\n{settings}"
    return Catalog(Home(Path("/no/such/lake"), "prd", parse_settings(text, "lake.yaml")))


def on(day):
    """Days are counted from the first of March."""
    return date(2026, 2, 28) + timedelta(day)


def at(day, hour):
    return datetime.fromisoformat(f"{on(day)} {hour}-03:00")


class Records:
    def __init__(self, catalog):
        """Start with each day up to the 9th published at 06:00 of the next."""
        self.catalog = catalog
        self.states = {table: {} for table in catalog.tables}
        for day in range(-5, 10):
            self.night(day)

    def night(self, day):
        for table in self.catalog.tables.values():
            self.put(table, day)

    def put(self, table, day, state=State.PUBLISHED, when=None, **fields):
        table = self.catalog.named(table)[0] if isinstance(table, str) else table
        when = when or at(day + 1, "06:00")
        attempt = Attempt(table.id, on(day), state, started_at=when, finished_at=when)
        attempt = replace(attempt, **{"extracted_at": when if state.is_good else None} | fields)
        before = self.states[table.id].get(on(day))
        published = attempt if state.is_good else before and before.published
        self.states[table.id][on(day)] = DayState(attempt, published)

    def stop(self, table, day, state, **fields):
        """Fail or hold a new day of one of company a's tables, and of all that read it."""
        root, *readers = self.catalog.with_downstream(self.catalog.named(table))
        for each in (root, *readers):
            self.states[each.id].pop(on(day), None)
        self.put(root, day, state, **fields)
        for reader in readers:
            self.put(reader, day, state, missing_companies=() if reader.company else ("a",))

    def incidents(self, now, stopped=()):
        days = (state.last for own in self.states.values() for state in own.values())
        status = LakeStatus(map(_status, days))
        return open_incidents(self.catalog, status, self.states, now, stopped)


def _status(attempt):
    table, day = attempt.table, attempt.day
    is_early = table.layer == "bronze" and attempt.started_at.date() <= day
    doubts = (Doubt(DoubtCode.UNFINISHED, table, day, "", ""),) if is_early else ()
    return DayStatus(table, day, attempt.state, doubts)


def finding(direction, observed, reference, branch=None):
    return SeriesDetails(
        branch=branch,
        direction=direction,
        measure="LINHAS",
        observed=observed,
        reference=reference,
        deviation=100 * (observed - reference) / reference,
        days_compared=["2026-02-24", "2026-03-03"],
        reason="",
    )


def volume(*findings, holds=False):
    branches = [each for each in findings if each.branch]
    details = FlaggedVolumeDetails(
        **dict(findings[0]),
        findings=[each for each in findings if not each.branch],
        branches=branches,
        branches_flagged=len({each.branch for each in branches}),
    )
    return (Check("volume", False, "Unusual.", blocking=holds, details=details),)
