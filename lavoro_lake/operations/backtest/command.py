"""Judges a table's whole history again, with today's limits. Nothing is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date

from lavoro_lake.lake import Lake
from lavoro_lake.model.errors import UsageError
from lavoro_lake.model.naming import Layer
from lavoro_lake.model.table import AnyTable
from lavoro_lake.pipeline.transform.past_profiles import defer_past
from lavoro_lake.pipeline.transform.profiles import defer_profiles
from lavoro_lake.quality.days.changed_rows import CHANGES
from lavoro_lake.quality.limits import require_known_names, volume_limits
from lavoro_lake.quality.values.check import ValueRule, judge_values, with_first_days
from lavoro_lake.quality.values.history import ProfiledDay
from lavoro_lake.quality.volume import VolumeRule, VolumeVerdict, replay_without_releases
from lavoro_lake.quality.volume.check import check_volume
from lavoro_lake.quality.volume.table_series import TABLE_ROWS, SeriesKey, series_of
from lavoro_lake.records.attempt import Check
from lavoro_lake.records.ctl.volumes import PastVolume, read_volumes
from lavoro_lake.warehouse.interface import Session


@dataclass(frozen=True)
class ReplayedDay:
    rows: VolumeVerdict
    failed: tuple[Check, ...] = ()


def silver_table(lake: Lake, name: str) -> AnyTable:
    """Days are judged in silver, so a bronze or gold name stands for the silver table by it."""
    named = lake.catalog.named(name)
    related = {*named, *(driver for table in named for driver in table.driving)}
    related |= {t for t in lake.catalog.tables.values() if set(t.driving) & set(named)}
    tables = [table for table in lake.catalog.ordered(related) if table.id.layer is Layer.SILVER]
    if len(tables) != 1:
        choices = f", such as {', '.join(table.id.name for table in tables)}" if tables else ""
        raise UsageError(f"Volume is judged company by company. Name one silver table{choices}.")
    return tables[0]


def volume_rule(lake: Lake, table: AnyTable) -> VolumeRule:
    return VolumeRule(volume_limits(lake.catalog, table), table.owner.calendar.open())


def replay_table(lake: Lake, table: AnyTable, rule: VolumeRule) -> list[ReplayedDay]:
    require_known_names(lake.catalog)
    first, last = lake.settings.start_date, lake.today()
    with lake.warehouse.reader() as session:
        past = read_volumes(lake.control, session, table.id, (first, last), branches_from=first)
        if not past:
            raise UsageError(
                f"{table.id} has no complete day yet. Load past days with `lavoro run`."
            )
        profiled = _profiled_days(lake, session, table, past)
        states = lake.control.states(session, [table.id]).get(table.id, {})
    by_values = replace(ValueRule.of(lake.catalog, table), calendar=rule.calendar)
    values = dict(_replay_values(profiled, by_values))
    replayed = []
    for day, verdicts in _replay_volume(past, rule, bool(table.declaration.amount)).items():
        # The earlier versions of a day are not kept, so its changes are shown as they were found.
        changes = (check for check in states[day].last.checks if check.name == CHANGES)
        checks = (values.get(day), check_volume(verdicts, may_hold=False), *changes)
        failed = tuple(check for check in checks if check and check.findings)
        replayed.append(ReplayedDay(verdicts[TABLE_ROWS], failed))
    return replayed


def _profiled_days(
    lake: Lake, session: Session, table: AnyTable, past: Mapping[date, PastVolume]
) -> list[ProfiledDay]:
    """Profile the published rows anew. A day that was never published has only its record."""
    days = {}
    if "perfil" in (session.columns(lake.control.relation("medicoes")) or ()):
        days = defer_past(lake, session, table, min(past), max(past))().days
    rows = {day: each.volume.total.rows for day, each in past.items() if each.published}
    profiles = defer_profiles(lake, session, table, rows, None)() if rows else {}
    for day, profile in profiles.items():
        days[day] = replace(days.get(day, ProfiledDay(day, profile, False)), profile=profile)
    return [days[day] for day in sorted(days)]


def _replay_values(days: list[ProfiledDay], rule: ValueRule) -> Iterator[tuple[date, Check]]:
    """A day that the lake trusts, or that someone released, stays a reference for later days."""
    known = with_first_days({}, {each.day: each.profile for each in days})
    for each in days:
        verdict = judge_values(each.day, each.profile, known, rule)
        is_trusted = each.is_trusted or verdict.profiled.is_trusted
        known[each.day] = replace(each, is_trusted=is_trusted, overlap=verdict.profiled.overlap)
        yield each.day, verdict.check(may_hold=False)


def _replay_volume(
    past: Mapping[date, PastVolume], rule: VolumeRule, amounts: bool
) -> dict[date, dict[SeriesKey, VolumeVerdict]]:
    volumes = {day: past[day].volume for day in sorted(past)}
    verdicts: dict[date, dict[SeriesKey, VolumeVerdict]] = {day: {} for day in volumes}
    for key, first, own in series_of(volumes, rule, amounts=amounts):
        observed = (key.read(day, volume) for day, volume in volumes.items() if day >= first)
        for verdict in replay_without_releases(observed, own):
            verdicts[verdict.day][key] = verdict
    return verdicts
