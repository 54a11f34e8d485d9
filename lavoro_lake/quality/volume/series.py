"""Judges the days of one series in order, each against the days before it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from operator import attrgetter

from lavoro_lake.model.calendar import OccasionKind
from lavoro_lake.quality.volume.empty_days import EmptyDayStreak
from lavoro_lake.quality.volume.occasions import Precedents
from lavoro_lake.quality.volume.ordinary_days import OrdinaryDays, Past
from lavoro_lake.quality.volume.seasons import as_last_year
from lavoro_lake.quality.volume.types import (
    ExpectedVolume,
    Measure,
    Observation,
    SeriesMark,
    VolumeRule,
    VolumeStatus,
    VolumeVerdict,
)

# After this many days with no observation, the old level says little about the new one.
_LONGEST_GAP = 56
# Drops on this many ordinary days in a row are a loss under way.
_LOSS_DAYS = 2


def judge(
    observation: Observation, history: Iterable[Observation], rule: VolumeRule
) -> VolumeVerdict:
    """Judge one day. Observations of that day or later in `history` are ignored."""
    earlier = (each for each in history if each.day < observation.day)
    return replay([*earlier, observation], rule)[-1]


def replay(observations: Iterable[Observation], rule: VolumeRule) -> list[VolumeVerdict]:
    """Judge every day in date order, as it would have been judged when it was loaded."""
    series = Series(rule)
    return [series.take(observation) for observation in in_order(observations)]


def in_order(observations: Iterable[Observation]) -> list[Observation]:
    ordered = sorted(observations, key=attrgetter("day"))
    if len({observation.day for observation in ordered}) < len(ordered):
        raise ValueError("a series has one reading a day")
    if not all(math.isfinite(observation.value) for observation in ordered):
        raise ValueError("a reading is a finite number; leave out a missing day")
    return ordered


def mark_from_verdict(verdict: VolumeVerdict) -> SeriesMark:
    return SeriesMark.FLAGGED if verdict.flagged else SeriesMark.PASSED


class Series:
    """The history of one series, which grows as each day is judged."""

    def __init__(self, rule: VolumeRule) -> None:
        self._rule = rule
        self._ordinary = OrdinaryDays(rule)
        self._precedents = Precedents(rule)
        self._silence = EmptyDayStreak(rule.together)
        self._trusted: dict[date, float] = {}
        self._last = date.max
        self._drops = 0  # Ordinary days in a row that were flagged as drops.

    def take(
        self,
        observation: Observation,
        decide: Callable[[VolumeVerdict], SeriesMark] = mark_from_verdict,
    ) -> VolumeVerdict:
        """Judge the next day. If the day has no mark yet, `decide` chooses one."""
        day, value = observation.day, float(observation.value)
        self._advance_to(observation)
        usual = self._ordinary.expect(day)
        occasion = self._rule.calendar.occasion(day)
        special = self._precedents.expect(day, occasion, usual) if occasion and usual else None
        ordinary = special is None and (occasion is None or occasion.kind is OccasionKind.MONTH_END)
        verdict = _verdict(day, value, special or usual)
        typical = not verdict.flagged
        if ordinary and usual:
            verdict = self._review(verdict, usual)
        elif (
            self._drops >= _LOSS_DAYS
            and usual
            and occasion
            and occasion.kind != OccasionKind.DECLARED
        ):
            verdict = _judge_during_loss(verdict, usual)

        mark = observation.mark or decide(verdict)
        trusted = mark is not SeriesMark.FLAGGED
        ratio = value / usual.reference if usual and usual.reference else None
        if mark is SeriesMark.NEW_NORMAL:
            self._ordinary.restart(day, ratio if ordinary else None)
            self._silence.end()
        elif occasion and ratio is not None:
            self._precedents.add(day, occasion, ratio, trusted=trusted)
        if ordinary:
            self._learn(verdict, trusted=trusted, typical=typical)
        return verdict

    def recall(self, observation: Observation) -> None:
        """Add a past day without judging it, where possible. Each new day has years of these."""
        day, value = observation.day, float(observation.value)
        self._advance_to(observation)
        is_plain = (
            observation.mark is SeriesMark.PASSED and self._rule.calendar.occasion(day) is None
        )
        if is_plain and self._ordinary.is_within_limits(day, value):
            self._learn(VolumeVerdict(day, VolumeStatus.NORMAL, value), trusted=True, typical=True)
        else:
            self.take(observation)

    def _advance_to(self, observation: Observation) -> None:
        if (observation.day - self._last).days > _LONGEST_GAP:
            self._ordinary.restart(observation.day, None)
        self._last = observation.day
        if observation.rows is not None:
            self._ordinary.rows[observation.day] = observation.rows

    def _learn(self, verdict: VolumeVerdict, *, trusted: bool, typical: bool) -> None:
        day, value = verdict.day, verdict.observed
        self._silence.add(value, self._ordinary.same_weekdays(day), trusted=trusted)
        if not trusted:
            self._drops = self._drops + 1 if verdict.status is VolumeStatus.DROP else 0
            self._ordinary.skip()
            return
        if value or verdict.flagged:  # A day that is usually empty does not end a loss.
            self._drops = 0
        self._ordinary.add(day, value, typical=typical)
        self._trusted[day] = value

    def _review(self, verdict: VolumeVerdict, usual: ExpectedVolume) -> VolumeVerdict:
        """Flag a run of empty days that the limit allows, and accept a change that comes yearly."""
        day, value = verdict.day, verdict.observed
        if verdict.flagged:
            return _verdict(day, value, as_last_year(day, usual, self._trusted))
        if value or self._rule.measure is not Measure.ROWS or usual.reference <= 0:
            return verdict
        if not self._silence.is_too_long(self._ordinary.same_weekdays(day)):
            return verdict
        if as_last_year(day, replace(usual, low=1e-9), self._trusted).low < 0:
            return verdict
        days = self._silence.days + 1
        note = f"{days}º dia seguido sem linhas, numa série que raramente fica vazia"
        return replace(verdict, status=VolumeStatus.DROP, limit=None, note=note)

    def same_weekdays(self, day: date) -> Sequence[Past]:
        return tuple(self._ordinary.same_weekdays(day))

    def adopt(self, days: Sequence[Past]) -> None:
        """Trust these days, all of one weekday, in place of that weekday's history."""
        self._ordinary.replace(days)
        self._trusted.update(days)


def _judge_during_loss(verdict: VolumeVerdict, usual: ExpectedVolume) -> VolumeVerdict:
    """Judge an occasion strictly during a loss, or the loss would pass and become a precedent."""
    if verdict.flagged or not usual.known or not verdict.reference:
        return verdict
    note = f"{verdict.note}; a queda dos dias anteriores continua".lstrip("; ")
    # A series with no lower limit is in a loss only while its days stay empty.
    strict = ExpectedVolume(verdict.reference, usual.compared, max(usual.low, 1e-6), math.inf, note)
    second = _verdict(verdict.day, verdict.observed, strict)
    return second if second.flagged else verdict


def _verdict(day: date, value: float, expected: ExpectedVolume | None) -> VolumeVerdict:
    if expected is None:
        return VolumeVerdict(
            day, VolumeStatus.NO_REFERENCE, value, note="ainda não há dias para comparar"
        )
    reference, compared, note = expected.reference, expected.compared, expected.note
    if not reference:
        return VolumeVerdict(day, VolumeStatus.NORMAL, value, 0.0, compared=compared, note=note)
    ratio = value / reference
    if expected.low - 1e-9 <= ratio <= expected.high + 1e-9:
        status = VolumeStatus.NORMAL
    elif not expected.known:
        status = VolumeStatus.NO_REFERENCE
    else:
        status = VolumeStatus.DROP if ratio < expected.low else VolumeStatus.SPIKE
    edge = 1 - expected.low if ratio < 1 else expected.high - 1
    limit = 100 * edge if math.isfinite(edge) and status is not VolumeStatus.NO_REFERENCE else None
    low, high = (
        reference * share if expected.known and math.isfinite(share) else None
        for share in (expected.low, expected.high)
    )
    return VolumeVerdict(
        day, status, value, reference, 100 * (ratio - 1), limit, compared, note, (low, high)
    )
