"""Takes a series' days in order, judging each by those before it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from operator import attrgetter

from lavoro_lake.model.calendar import Kind
from lavoro_lake.quality.volume.occasions import Precedents
from lavoro_lake.quality.volume.ordinary import OrdinaryDays, Past
from lavoro_lake.quality.volume.seasons import as_last_year
from lavoro_lake.quality.volume.silence import Silence
from lavoro_lake.quality.volume.terms import (
    Expectation,
    Mark,
    Measure,
    Reading,
    Rule,
    Status,
    Verdict,
)

# After this many days with no reading at all, the old level says little about the new.
_LONGEST_GAP = 56
# Drops on this many ordinary days in a row are a loss under way.
_LOSS_DAYS = 2


def judge(reading: Reading, history: Iterable[Reading], rule: Rule) -> Verdict:
    """Judge one day. Readings of that day or later in `history` are ignored."""
    return replay([*(each for each in history if each.day < reading.day), reading], rule)[-1]


def replay(readings: Iterable[Reading], rule: Rule) -> list[Verdict]:
    """Judge every day, in order of date, as it would have been judged on its own night."""
    series = Series(rule)
    return [series.take(reading) for reading in in_order(readings)]


def in_order(readings: Iterable[Reading]) -> list[Reading]:
    ordered = sorted(readings, key=attrgetter("day"))
    if len({reading.day for reading in ordered}) < len(ordered):
        raise ValueError("a series has one reading a day")
    if not all(math.isfinite(reading.value) for reading in ordered):
        raise ValueError("a reading is a finite number; leave out a missing day")
    return ordered


def by_verdict(verdict: Verdict) -> Mark:
    return Mark.FLAGGED if verdict.flagged else Mark.PASSED


class Series:
    """All that one replay remembers."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._ordinary = OrdinaryDays(rule)
        self._precedents = Precedents(rule)
        self._silence = Silence(rule.together)
        self._trusted: dict[date, float] = {}
        self._last = date.max
        self._drops = 0  # Ordinary days in a row that were flagged as drops.

    def take(self, reading: Reading, decide: Callable[[Verdict], Mark] = by_verdict) -> Verdict:
        """Judge the next day. If it has no mark, `decide` says what becomes of it."""
        day, value = reading.day, float(reading.value)
        self._advance_to(reading)
        usual = self._ordinary.expect(day)
        occasion = self._rule.calendar.occasion(day)
        special = self._precedents.expect(day, occasion, usual) if occasion and usual else None
        ordinary = special is None and (occasion is None or occasion.kind is Kind.MONTH_END)
        verdict = _verdict(day, value, special or usual)
        typical = not verdict.flagged
        if ordinary and usual:
            verdict = self._second_look(verdict, usual)
        elif self._drops >= _LOSS_DAYS and usual and occasion and occasion.kind != Kind.DECLARED:
            verdict = _within_a_loss(verdict, usual)

        mark = reading.mark or decide(verdict)
        trusted = mark is not Mark.FLAGGED
        ratio = value / usual.reference if usual and usual.reference else None
        if mark is Mark.NEW_NORMAL:
            self._ordinary.restart(day, ratio if ordinary else None)
            self._silence.end()
        elif occasion and ratio is not None:
            self._precedents.add(day, occasion, ratio, trusted=trusted)
        if ordinary:
            self._learn(verdict, trusted=trusted, typical=typical)
        return verdict

    def recall(self, reading: Reading) -> None:
        """Take a day whose verdict is not wanted. Years of them come before each new day."""
        day, value = reading.day, float(reading.value)
        self._advance_to(reading)
        is_plain = reading.mark is Mark.PASSED and self._rule.calendar.occasion(day) is None
        if is_plain and self._ordinary.is_within_limits(day, value):
            self._learn(Verdict(day, Status.NORMAL, value), trusted=True, typical=True)
        else:
            self.take(reading)

    def _advance_to(self, reading: Reading) -> None:
        if (reading.day - self._last).days > _LONGEST_GAP:
            self._ordinary.restart(reading.day, None)
        self._last = reading.day
        if reading.rows is not None:
            self._ordinary.rows[reading.day] = reading.rows

    def _learn(self, verdict: Verdict, *, trusted: bool, typical: bool) -> None:
        day, value = verdict.day, verdict.observed
        self._silence.add(value, self._ordinary.same_weekdays(day), trusted=trusted)
        if not trusted:
            self._drops = self._drops + 1 if verdict.status is Status.DROP else 0
            self._ordinary.skip()
            return
        if value or verdict.flagged:  # A day that is usually empty does not end a loss.
            self._drops = 0
        self._ordinary.add(day, value, typical=typical)
        self._trusted[day] = value

    def _second_look(self, verdict: Verdict, usual: Expectation) -> Verdict:
        """Flag a silence that the limit lets by, and excuse a turn that comes every year."""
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
        return replace(verdict, status=Status.DROP, limit=None, note=note)

    def same_weekdays(self, day: date) -> Sequence[Past]:
        return tuple(self._ordinary.same_weekdays(day))

    def adopt(self, days: Sequence[Past]) -> None:
        """Trust these days, all of one weekday, in place of that weekday's history."""
        self._ordinary.replace(days)
        self._trusted.update(days)


def _within_a_loss(verdict: Verdict, usual: Expectation) -> Verdict:
    """Withdraw an occasion's allowance, or a loss would pass on it and become its precedent."""
    if verdict.flagged or not usual.known or not verdict.reference:
        return verdict
    note = f"{verdict.note}; a queda dos dias anteriores continua".lstrip("; ")
    # A series with no lower limit is in a loss only while it stays silent.
    strict = Expectation(verdict.reference, usual.compared, max(usual.low, 1e-6), math.inf, note)
    second = _verdict(verdict.day, verdict.observed, strict)
    return second if second.flagged else verdict


def _verdict(day: date, value: float, expected: Expectation | None) -> Verdict:
    if expected is None:
        return Verdict(day, Status.NO_REFERENCE, value, note="ainda não há dias para comparar")
    reference, compared, note = expected.reference, expected.compared, expected.note
    if not reference:
        return Verdict(day, Status.NORMAL, value, 0.0, compared=compared, note=note)
    ratio = value / reference
    if expected.low - 1e-9 <= ratio <= expected.high + 1e-9:
        status = Status.NORMAL
    elif not expected.known:
        status = Status.NO_REFERENCE
    else:
        status = Status.DROP if ratio < expected.low else Status.SPIKE
    edge = 1 - expected.low if ratio < 1 else expected.high - 1
    limit = 100 * edge if math.isfinite(edge) and status is not Status.NO_REFERENCE else None
    low, high = (
        reference * share if expected.known and math.isfinite(share) else None
        for share in (expected.low, expected.high)
    )
    return Verdict(
        day, status, value, reference, 100 * (ratio - 1), limit, compared, note, (low, high)
    )
