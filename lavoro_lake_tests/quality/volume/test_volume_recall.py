"""Recalling a past day skips most of the work of judging it, and must teach exactly the same."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pytest

from lavoro_lake.model.volume import VolumeLimits
from lavoro_lake.quality.volume import Measure, Observation, SeriesMark, VolumeRule
from lavoro_lake.quality.volume.ordinary_days import OrdinaryDays
from lavoro_lake.quality.volume.series import Series


def readings(rng, noise):
    for number in range(400):
        day = date(2024, 1, 1) + timedelta(number + 70 * (number > 250))
        value = rng.choices([1, 0, -1, 3], [30, 1, 1, 1])[0] * rng.gauss(200, noise)
        mark = rng.choices([SeriesMark.PASSED, None, *SeriesMark], [150, 15, 1, 5, 2, 1])[0]
        yield Observation(day, round(value), mark, rng.randint(1, 50))


@pytest.mark.parametrize("noise", [3, 30, 120])
@pytest.mark.parametrize(
    "rule",
    [
        VolumeRule(),
        VolumeRule(measure=Measure.AMOUNT, together=8),
        VolumeRule(VolumeLimits(drop_percent=60)),
    ],
)
def test_later_verdicts_are_the_same_whether_the_past_is_recalled_or_judged(rule, noise):
    judged, recalled = Series(rule), Series(rule)
    for number, reading in enumerate(readings(random.Random(noise), noise)):
        if number % 10 == 9:
            new = replace(reading, mark=None)
            assert recalled.take(new) == judged.take(new)
        else:
            judged.take(reading)
            recalled.recall(reading)


def test_only_a_steady_series_holidays_and_first_days_need_their_range(monkeypatch):
    asked, expect = [], OrdinaryDays.expect
    monkeypatch.setattr(OrdinaryDays, "expect", lambda *given: asked.append(1) or expect(*given))
    series = Series(VolumeRule())
    for number in range(365):
        series.recall(Observation(date(2024, 1, 1) + timedelta(number), 100, SeriesMark.PASSED))

    assert 0 < len(asked) < 120
