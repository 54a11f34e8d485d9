"""A chain of stores, judged night by night from what earlier nights recorded."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np

from lavoro_lake.model.days import span
from lavoro_lake.quality.volume import VolumeRule, VolumeStatus
from lavoro_lake.quality.volume.check import SeriesDetails, check_volume
from lavoro_lake.quality.volume.table_series import TABLE_ROWS, NewDay, judge_table
from lavoro_lake.records.ctl.volumes import DayVolume, PastVolume
from lavoro_lake.records.ledger import Tally

DAYS = span(date(2026, 6, 8), date(2026, 8, 28))


def day_of(rows):
    branches = {f"{n:03}": Tally(int(r), Decimal(10 * int(r))) for n, r in enumerate(rows) if r}
    return NewDay(DayVolume(sum(branches.values(), Tally()), branches))


def test_one_silent_store_among_380_leads_the_check_and_holds_nothing():
    rows = np.random.default_rng(0).poisson(40, (35, 380))
    rows[-1, 217] = 0
    days = dict(zip(DAYS, map(day_of, rows), strict=False))
    verdicts = judge_table(days, {}, VolumeRule(), amounts=True)[DAYS[34]].verdicts
    check = check_volume(verdicts, may_hold=True)
    assert (check.passed, check.holds, check.details.read_as(SeriesDetails).branch) == (
        False,
        False,
        "217",
    )


def test_the_41st_night_is_flagged_against_the_days_before_the_first():
    past, first_night = {}, DAYS[-41]
    for day in DAYS:
        new = day_of([600, 1000 if day < first_night else 400])
        judged = judge_table({day: new}, past, VolumeRule(), amounts=True)[day]
        past[day] = PastVolume(new.volume, judged.marks)
        verdict = judged.verdicts[TABLE_ROWS]
        assert (verdict.status is VolumeStatus.DROP) == (day >= first_night)
    assert verdict.reference == 1600
    assert first_night - timedelta(7) <= max(verdict.compared) < first_night
