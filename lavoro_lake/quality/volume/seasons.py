"""Recognises a sharp turn that the series also took a year ago, such as a harvest's end."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from statistics import median

from lavoro_lake.quality.volume.types import ExpectedVolume

_YEAR = timedelta(weeks=52)


def as_last_year(day: date, usual: ExpectedVolume, trusted: Mapping[date, float]) -> ExpectedVolume:
    """Widen the range to cover last year's change, if that passed the limit and lasted."""
    before = [trusted[each - _YEAR] for each in usual.compared if each - _YEAR in trusted]
    weeks = (day - _YEAR + timedelta(weeks=ahead) for ahead in range(3))
    after = [trusted[each] for each in weeks if each in trusted]
    if len(before) < 2 or len(after) < 2 or not (base := median(before)):
        return usual
    # Two of the three weeks must agree, so that one odd day last year is not enough.
    moves = sorted(value / base for value in after)
    note = "a série fez o mesmo movimento há um ano"
    if moves[1] < usual.low:
        return replace(usual, low=usual.low * moves[1] if moves[1] > 0 else -math.inf, note=note)
    if moves[-2] > usual.high:
        return replace(usual, high=usual.high * moves[-2], note=note)
    return usual
