"""The benchmark's lumpiest series of about 500 rows a day, for a shorter time."""

import pytest

from benchmarks.sales import invent
from benchmarks.values import measure

PLAIN_FAULTS = [
    "Every amount times 100",
    "Every amount times 0.1",
    "The largest row times 1,000",
    "The third category's amounts times 100",
    "Category blank throughout",
    "One category throughout",
    "Every row twice, under new keys",
    "The day before, under this date",
]


@pytest.mark.slow
def test_faults_are_caught_and_sound_days_are_left_alone(tmp_path):
    found = measure(tmp_path, invent(600, 1, days=170))
    assert found["False alarms"] <= 0.03
    assert {name: found[name] for name in PLAIN_FAULTS if found[name] < 0.95} == {}
