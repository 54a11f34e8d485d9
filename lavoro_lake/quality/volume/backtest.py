"""Replays a series for a backtest, where nobody can release a lasting change.

A weekday that is flagged in the same direction week after week is in the end accepted as the new
level. A drop waits much longer than a rise, because accepting a loss is the failure that the rule
exists to prevent.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median

from lavoro_lake.model.calendar import OccasionKind
from lavoro_lake.quality.volume.ordinary_days import Past
from lavoro_lake.quality.volume.series import Series, in_order
from lavoro_lake.quality.volume.types import Observation, VolumeRule, VolumeStatus, VolumeVerdict

_RISE_WEEKS = 3
_DROP_WEEKS = 8
_DEEP_DROP_WEEKS = 17
_DEEP_DROP_PERCENT = 30
# For this long after an adoption, going back to the earlier level is a recovery, not a change.
_RECOVERY_DAYS = 182


@dataclass
class _Weekday:
    streak: list[VolumeVerdict] = field(default_factory=list)
    former: Sequence[Past] = ()
    adopted: VolumeVerdict | None = None

    def has_recovered(self, observation: Observation) -> bool:
        adopted = self.adopted
        if adopted is None or not adopted.reference or adopted.limit is None:
            return False
        if (observation.day - adopted.day).days > _RECOVERY_DAYS:
            return False
        deviation = 100 * (float(observation.value) / adopted.reference - 1)
        return abs(deviation) <= min(adopted.limit, abs(adopted.deviation or 0) / 2)

    def has_lasted(self) -> bool:
        if self.streak[-1].status is VolumeStatus.SPIKE:
            return len(self.streak) >= _RISE_WEEKS
        deep = median(each.deviation or 0 for each in self.streak) <= -_DEEP_DROP_PERCENT
        return len(self.streak) >= (_DEEP_DROP_WEEKS if deep else _DROP_WEEKS)


def replay_without_releases(
    observations: Iterable[Observation], rule: VolumeRule
) -> list[VolumeVerdict]:
    series, verdicts = Series(rule), []
    weekdays = [_Weekday() for _ in range(7)]
    for observation in in_order(observations):
        weekday = weekdays[observation.day.weekday()]
        occasion = rule.calendar.occasion(observation.day)
        if occasion is None and weekday.has_recovered(observation):
            series.adopt(weekday.former)
            weekday.adopted = None
        verdicts.append(verdict := series.take(observation))
        if occasion and (occasion.kind is not OccasionKind.MONTH_END or not verdict.flagged):
            continue
        if weekday.streak and weekday.streak[-1].status is not verdict.status:
            weekday.streak.clear()
        if verdict.flagged:
            weekday.streak.append(verdict)
            if weekday.has_lasted():
                weekday.former = series.same_weekdays(observation.day)
                weekday.adopted = verdict if weekday.former else None
                series.adopt([(each.day, each.observed) for each in weekday.streak])
                weekday.streak.clear()
    return verdicts
