"""Runs every test of a day's values, and gives the result as the check `values`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.model.calendar import Calendar
from lavoro_lake.model.table import AnyTable
from lavoro_lake.model.values import ValueLimits
from lavoro_lake.quality.limits import value_limits
from lavoro_lake.quality.values.amounts import judge_amounts
from lavoro_lake.quality.values.anomaly import Anomaly, AnomalyKind
from lavoro_lake.quality.values.columns import garbled_text, judge_columns, new_codes
from lavoro_lake.quality.values.date_parts import without_date_parts
from lavoro_lake.quality.values.history import FEWEST_DAYS, ProfiledDay, ValueHistory
from lavoro_lake.quality.values.judged_columns import judged_columns
from lavoro_lake.quality.values.profile import DayProfile
from lavoro_lake.quality.values.repeats import judge_repeats, largest_overlap
from lavoro_lake.records.attempt import Check
from lavoro_lake.records.check_details import Details

VALUES = "values"
_FEWEST_TO_HOLD = 100
_LISTED, _NAMED = 20, 3


class ValuesDetails(Details):
    days_compared: int = 0  # Zero if there were too few to judge by.
    anomalies: tuple[Anomaly, ...] = ()  # The most telling first. May be cut.


@dataclass(frozen=True)
class ValueRule:
    limits: ValueLimits = field(default_factory=ValueLimits)
    calendar: Calendar = field(default_factory=Calendar)
    amount: str | None = None  # The column's name.
    known_codes: Mapping[str, set[str]] = field(default_factory=dict)
    integers: Collection[str] = ()

    @classmethod
    def of(cls, catalog: Catalog, table: AnyTable) -> "ValueRule":
        limits, amount = value_limits(catalog, table), table.declaration.amount
        return cls(
            limits,
            table.owner.calendar.open(),
            None if amount in limits.ignore else amount,
            judged_columns(catalog, table).known_codes,
            judged_columns(catalog, table).integers,
        )


@dataclass(frozen=True)
class ValuesVerdict:
    profiled: ProfiledDay  # Trusted if it has no anomaly.
    anomalies: Sequence[Anomaly]
    days_compared: int

    def check(self, *, may_hold: bool) -> Check:
        found = self.anomalies
        details = ValuesDetails(days_compared=self.days_compared, anomalies=tuple(found[:_LISTED]))
        if not found:
            summary = f"The values are like those of {self.days_compared} trusted days."
            if not self.days_compared:
                summary = (
                    "Not judged: the day has no rows, or too few trusted days to compare it with."
                )
            return Check(VALUES, True, summary, blocking=False, details=details)
        sentences = [each.sentence for each in found[:_NAMED]]
        sentences += [f"{len(found) - _NAMED} more were found."] * (len(found) > _NAMED)
        is_large = self.profiled.profile.rows >= _FEWEST_TO_HOLD
        holds = may_hold and is_large and any(each.never_happens for each in found)
        # Several findings often share their rows, so only the first of a code has an amount.
        findings = [each.finding for each in found[:_LISTED]]
        first = {finding.code: finding for finding in reversed(findings)}
        findings = [f if f is first[f.code] else replace(f, amount=None) for f in findings]
        return Check(VALUES, False, " ".join(sentences), holds, details, tuple(findings))


def with_unjudged(
    known: Mapping[date, ProfiledDay], profiles: Mapping[date, DayProfile]
) -> dict[date, ProfiledDay]:
    """Add days that have not been judged, so that others can be judged by them."""
    found = dict(known)
    for day in sorted(profiles.keys() - known.keys()):
        overlap = largest_overlap(
            profiles[day].digest, ValueHistory(day, found.values(), Calendar())
        )
        share = overlap and overlap.share
        found[day] = ProfiledDay(day, profiles[day], overlap=share, is_judged=False)
    return found


def with_first_days(
    known: Mapping[date, ProfiledDay], profiles: Mapping[date, DayProfile]
) -> dict[date, ProfiledDay]:
    """Let the first days of a backfill be judged by those that follow them in it."""
    days = [day for day in sorted(profiles) if profiles[day].rows][: 3 * FEWEST_DAYS]
    has_history = days and ValueHistory(days[0], known.values(), Calendar()).is_enough
    return with_unjudged(known, {} if has_history else {day: profiles[day] for day in days})


def judge_values(
    day: date, profile: DayProfile, past: Mapping[date, ProfiledDay], rule: ValueRule
) -> ValuesVerdict:
    history, limits = ValueHistory(day, past.values(), rule.calendar), rule.limits
    overlap = largest_overlap(profile.digest, history)
    found = list(garbled_text(profile, history))
    is_judged = history.is_enough and profile.rows > 0
    if is_judged:
        judged = without_date_parts(day, profile, history)
        found += judge_amounts(judged, history, limits, rule.amount, rule.integers)
        found += judge_repeats(profile, overlap, history, limits)
        found += judge_columns(judged, history, limits)
        found += new_codes(profile, history, limits, rule.known_codes)
    order = list(AnomalyKind)
    found.sort(key=lambda each: (order.index(each.kind), -each.rows))
    profiled = ProfiledDay(day, profile, not found, overlap=overlap and round(overlap.share, 3))
    return ValuesVerdict(profiled, found, len(history.trusted) * is_judged)
