"""Replays a series with nobody there to accept a lasting change, as a backtest must.

A weekday that is flagged the same way week after week is adopted in the end. A loss waits far
longer than a rise, because adopting a loss is the very failure that the rule exists to prevent.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from lavoro_lake.model.calendar import Kind
from lavoro_lake.quality.volume.ordinary import Past
from lavoro_lake.quality.volume.series import Series, in_order
from lavoro_lake.quality.volume.terms import Reading, Rule, Status, Verdict

_RISE_WEEKS = 3
_DROP_WEEKS = 8
_DEEP_DROP_WEEKS = 17
_DEEP_DROP_PERCENT = 30
# For this long after an adoption, going back to the earlier level is a recovery, not a change.
_RECOVERY_DAYS = 182


@dataclass
class _Weekday:
    streak: list[Verdict] = field(default_factory=list)
    former: Sequence[Past] = ()
    adopted: Verdict | None = None

    def has_recovered(self, reading: Reading) -> bool:
        adopted = self.adopted
        if adopted is None or not adopted.reference or adopted.limit is None:
            return False
        if (reading.day - adopted.day).days > _RECOVERY_DAYS:
            return False
        deviation = 100 * (float(reading.value) / adopted.reference - 1)
        return abs(deviation) <= min(adopted.limit, abs(adopted.deviation or 0) / 2)

    def has_lasted(self) -> bool:
        if self.streak[-1].status is Status.SPIKE:
            return len(self.streak) >= _RISE_WEEKS
        deep = median(each.deviation or 0 for each in self.streak) <= -_DEEP_DROP_PERCENT
        return len(self.streak) >= (_DEEP_DROP_WEEKS if deep else _DROP_WEEKS)


def replay_unattended(readings: Iterable[Reading], rule: Rule) -> list[Verdict]:
    series, verdicts = Series(rule), []
    weekdays = [_Weekday() for _ in range(7)]
    for reading in in_order(readings):
        weekday = weekdays[reading.day.weekday()]
        occasion = rule.calendar.occasion(reading.day)
        if occasion is None and weekday.has_recovered(reading):
            series.adopt(weekday.former)
            weekday.adopted = None
        verdicts.append(verdict := series.take(reading))
        if occasion and (occasion.kind is not Kind.MONTH_END or not verdict.flagged):
            continue
        if weekday.streak and weekday.streak[-1].status is not verdict.status:
            weekday.streak.clear()
        if verdict.flagged:
            weekday.streak.append(verdict)
            if weekday.has_lasted():
                weekday.former = series.same_weekdays(reading.day)
                weekday.adopted = verdict if weekday.former else None
                series.adopt([(each.day, each.observed) for each in weekday.streak])
                weekday.streak.clear()
    return verdicts
