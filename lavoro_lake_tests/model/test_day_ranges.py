"""Ranges of days behave as Python's own sets of those days do."""

import random
from datetime import date

from lavoro_lake.model.day_ranges import DayRanges
from lavoro_lake.model.days import span

DAYS = span(date(2025, 12, 25), date(2026, 1, 8))


def test_random_ranges_agree_with_sets():
    chance = random.Random(1)
    for _ in range(300):
        one, other = (set(chance.sample(DAYS, chance.randrange(len(DAYS)))) for _ in range(2))
        left, right = DayRanges.of(one), DayRanges.parse(str(DayRanges.of(other)))

        assert left | right == DayRanges.of(one | other)
        assert list(left & right) == sorted(one & other)
        assert list(left - right) == sorted(one - other)
        assert len(left) == len(one)
        assert (left.first, left.last) == (min(one, default=None), max(one, default=None))
        for day in DAYS:
            assert (day in left) == (day in one)
            assert left.last_until(day) == max((d for d in one if d <= day), default=None)


def test_ranges_are_stored_as_their_first_and_last_days():
    days = DayRanges.between(last=DAYS[2]) & DayRanges.of(DAYS) | DayRanges.of(DAYS[-1:])

    assert str(days) == "2025-12-25/2025-12-27 2026-01-08/2026-01-08"
    assert not DayRanges.between(DAYS[1], DAYS[0])
