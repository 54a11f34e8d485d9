"""Finds rows that come again: under new keys in one day, or under a new date."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from statistics import linear_regression
from typing import NamedTuple

from lavoro_lake.model.values import ValueLimits
from lavoro_lake.quality.values.anomaly import Anomaly, AnomalyKind
from lavoro_lake.quality.values.history import FEWEST_DAYS, Figure, ProfiledDay, ValueHistory
from lavoro_lake.quality.values.profile import KEPT_HASHES, DayProfile, Digest

_FEWEST_DISTINCT = 50
_FEWEST_COMPARED = 30
_WHOLE_DAY, _NEVER_NEAR = 0.95, 0.8


class SharedRows(NamedTuple):
    share: float  # Of the day's distinct rows.
    compared: int
    day: date


def largest_overlap(today: Digest, history: ValueHistory) -> SharedRows | None:
    """Find the day that has the most of today's rows. An earlier one need not be trusted."""
    if today.distinct < _FEWEST_DISTINCT:
        return None
    own, found = today.hashes.split(), []
    for each in history.originals:
        other = each.profile.digest
        # The other day's hashes say nothing beyond the largest one that it kept.
        is_whole, last = other.distinct <= KEPT_HASHES, other.hashes[-8:]
        compared = own if is_whole else own[: bisect_right(own, last)]
        if len(compared) >= _FEWEST_COMPARED:
            shared = len(each.profile.hashes.intersection(compared))
            share = shared / len(compared) * max(1, other.step / today.step)
            found.append(SharedRows(min(1, share), len(compared), each.day))
    return max(found, default=None)


def judge_repeats(
    today: DayProfile, overlap: SharedRows | None, history: ValueHistory, limits: ValueLimits
) -> Iterator[Anomaly]:
    least, digest = limits.share_points / 100, today.digest
    if digest.distinct < _FEWEST_DISTINCT:
        return

    # On a larger day, more rows meet an equal one by chance. Past the sizes seen, assume the most.
    growth = _growth(history)
    within = min(today.rows, max(each.profile.rows for each in history.trusted))

    def overlapping(past: ProfiledDay) -> Figure | None:
        compared = min(past.profile.digest.distinct, KEPT_HASHES)
        return None if past.overlap is None else Figure(past.overlap, compared)

    def repeated(past: ProfiledDay) -> Figure | None:
        each = past.profile.digest
        if not each.distinct:
            return None
        draws = (within / past.profile.rows) ** growth * today.rows / within
        return Figure(1 - (each.single / each.rows) ** draws, each.distinct)

    if overlap:
        usual = history.usual_share(Figure(*overlap[:2]), overlapping, 2 * least)
        if usual is not None and overlap.share > usual:
            past = history.figures(overlapping)
            never = overlap.share >= _WHOLE_DAY and all(each.value < _NEVER_NEAR for each in past)
            found = _anomaly(AnomalyKind.COPIED, overlap.share, usual, today)
            yield found.model_copy(update={"other_day": overlap.day, "never_happens": never})
    share = Figure(1 - digest.single / digest.rows, digest.distinct)
    usual = history.usual_share(share, repeated, least)
    if usual is not None and share.value > usual:
        yield _anomaly(AnomalyKind.REPEATED, share.value, usual, today)


def _growth(history: ValueHistory) -> float:
    """Give the power of a day's rows by which its matches grow: 1 by pure chance, 0 if never."""
    past = (each.profile for each in history.trusted)
    points = [
        (math.log(each.rows), math.log(math.log(each.digest.rows / each.digest.single)))
        for each in past
        if 0 < each.digest.single < each.digest.rows
    ]
    if len({rows for rows, _ in points}) < FEWEST_DAYS:
        return 1
    return min(1, max(0, linear_regression([x for x, _ in points], [y for _, y in points]).slope))


def _anomaly(kind: AnomalyKind, share: float, usual: float, today: DayProfile) -> Anomaly:
    amount = Decimal(today.amounts.total) if share == 1 and today.amounts.sized else None
    rows = round(share * today.rows)
    return Anomaly(kind=kind, observed=share, expected=usual, rows=rows, amount=amount)
