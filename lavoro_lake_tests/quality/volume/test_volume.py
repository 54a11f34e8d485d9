import math
import random
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pytest
from pydantic import ValidationError

from lavoro_lake.model.calendar import Calendar, DeclaredDays, banking_holidays
from lavoro_lake.model.volume import VolumeLimits
from lavoro_lake.quality.volume import (
    Measure,
    Observation,
    SeriesMark,
    VolumeRule,
    VolumeStatus,
    judge,
    replay,
    replay_without_releases,
)

RULE = VolumeRule()
MONDAY = date(2026, 6, 8)  # No holiday follows for twelve weeks.
WEDNESDAY = date(2026, 8, 12)


def usual(day):
    return 3150 if day.weekday() < 5 else 1260


def series(first, length, level=usual, noise=0.03, seed=0):
    rng = random.Random(seed)
    days = (first + timedelta(offset) for offset in range(length))
    return [Observation(day, round(level(day) * rng.gauss(1, noise))) for day in days]


def scaled(readings, factor, first, last=None):
    return [
        Observation(each.day, each.value * factor) if first <= each.day <= (last or first) else each
        for each in readings
    ]


def marked(readings, day, mark):
    return [
        Observation(each.day, each.value, mark) if each.day == day else each for each in readings
    ]


def flagged(verdicts):
    return {each.day: each.status for each in verdicts if each.flagged}


def nights(first, count, status=VolumeStatus.DROP):
    return {first + timedelta(offset): status for offset in range(count)}


def test_the_reference_is_the_mean_of_the_last_four_same_weekdays():
    wednesdays = {date(2026, 7, 15): 3000, date(2026, 7, 22): 3100}
    wednesdays |= {date(2026, 7, 29): 3200, date(2026, 8, 5): 3100}
    history = series(MONDAY, 80, lambda day: wednesdays.get(day, usual(day)), noise=0)
    verdict = judge(Observation(WEDNESDAY, 1860), history, RULE)
    assert (verdict.status, verdict.reference) == (VolumeStatus.DROP, 3100)
    assert verdict.compared == tuple(wednesdays)
    assert (verdict.deviation, verdict.limit) == pytest.approx((-40, 15))
    assert verdict.reason == "Observado 1.860, 40% abaixo da referência de 3.100 (limite de 15%)."


@pytest.mark.parametrize(
    ("percent", "status"),
    [(79, "QUEDA"), (80, "NORMAL"), (150, "NORMAL"), (151, "ALTA")],
)
def test_drops_and_spikes_have_their_own_limits(percent, status):
    rule = VolumeRule(VolumeLimits(drop_percent=20, spike_percent=50))
    reading = Observation(WEDNESDAY, 3150 * percent / 100)
    assert judge(reading, series(MONDAY, 65, noise=0), rule).status == status


def test_a_limit_written_as_a_fraction_is_refused():
    with pytest.raises(ValidationError, match=r"drop_percent\s+.*greater than or equal to 1"):
        VolumeLimits(drop_percent=0.15)


def test_a_day_40_percent_short_is_the_only_one_flagged_in_thirty():
    tried = 0
    for seed in range(365):
        readings = series(date(2026, 1, 10) + timedelta(seed), 30, seed=seed)
        last = readings[-1].day
        if RULE.calendar.occasion(last) is None and last < date(2026, 12, 22):
            tried += 1
            assert flagged(replay(scaled(readings, 0.6, last), RULE)) == {last: VolumeStatus.DROP}
    assert tried > 200


def test_with_little_history_the_rule_says_so():
    verdicts = replay(scaled(series(MONDAY, 10), 0.1, MONDAY + timedelta(9)), RULE)
    assert {each.status for each in verdicts} == {VolumeStatus.NO_REFERENCE}
    assert "pouco histórico" in verdicts[-1].reason


def test_after_months_without_readings_the_old_level_is_not_a_reference():
    verdict = judge(Observation(date(2026, 11, 11), 100), series(MONDAY, 60), RULE)
    assert verdict.status == VolumeStatus.NO_REFERENCE


def test_a_noisy_series_widens_its_limit():
    verdicts = replay(series(MONDAY, 84, noise=0.2), RULE)
    assert not flagged(verdicts)
    assert verdicts[-1].limit > 30


@pytest.mark.parametrize("run", [replay, replay_without_releases])
@pytest.mark.parametrize("kept", [0.75, 0.6, 0])
def test_41_nights_of_loss_never_become_normal(run, kept):
    first = date(2026, 7, 20)
    readings = scaled(series(MONDAY, 120), kept, first, first + timedelta(40))
    assert flagged(run(readings, RULE)) == nights(first, 41)


def test_a_loss_under_way_stays_flagged_through_holidays_never_seen_before():
    first = date(2026, 11, 24)
    readings = scaled(series(date(2026, 10, 19), 90), 0.6, first, first + timedelta(40))
    assert flagged(replay(readings, RULE)) == nights(first, 41)


def test_judging_a_day_agrees_with_replaying_the_series():
    readings = scaled(series(MONDAY, 50), 0.6, date(2026, 7, 14))
    assert [judge(each, readings[::-1], RULE) for each in readings] == replay(readings, RULE)


def test_an_accepted_day_joins_the_reference_and_spoils_no_later_day():
    readings = scaled(series(MONDAY, 90), 4, WEDNESDAY)
    week_later = (WEDNESDAY - MONDAY).days + 7
    assert WEDNESDAY not in replay(readings, RULE)[week_later].compared
    verdicts = replay(marked(readings, WEDNESDAY, SeriesMark.ACCEPTED), RULE)
    assert WEDNESDAY in verdicts[week_later].compared
    assert flagged(verdicts) == {WEDNESDAY: VolumeStatus.SPIKE}


def test_a_new_normal_ends_the_alerts_and_still_guards_the_next_day():
    readings = scaled(series(MONDAY, 90), 0.5, WEDNESDAY, date.max)
    thursday = WEDNESDAY + timedelta(1)
    readings = marked(scaled(readings, 0.6, thursday), WEDNESDAY, SeriesMark.NEW_NORMAL)
    assert flagged(replay(readings, RULE)) == nights(WEDNESDAY, 2)


def test_unattended_a_deep_loss_is_flagged_for_seventeen_weeks_and_then_adopted():
    first = date(2026, 7, 20)
    days = flagged(replay_without_releases(scaled(series(MONDAY, 300), 0.6, first, date.max), RULE))
    assert nights(first, 45).items() <= days.items()
    assert first + timedelta(weeks=17) - timedelta(3) <= max(days) <= first + timedelta(weeks=22)


def test_unattended_a_rise_is_adopted_in_three_weeks_and_its_end_is_no_loss():
    first = date(2026, 7, 6)
    readings = scaled(series(MONDAY, 120), 2, first, first + timedelta(41))
    assert flagged(replay_without_releases(readings, RULE)) == nights(first, 21, VolumeStatus.SPIKE)


def closing_on_holidays(share):
    closed = banking_holidays(date(2025, 1, 1), date(2027, 12, 31))
    return lambda day: min(usual(day), 3150 * share) if day in closed else usual(day)


@pytest.mark.parametrize("share", [0, 0.1, 0.4, 1])
def test_holidays_are_expected_and_stay_out_of_references(share):
    verdicts = replay(series(date(2025, 1, 6), 730, closing_on_holidays(share)), RULE)
    assert not flagged(verdicts)
    assert not any(date(2026, 4, 21) in each.compared for each in verdicts)


def test_a_loss_on_a_holiday_is_caught_once_holidays_have_been_seen():
    holiday = date(2026, 9, 7)
    readings = scaled(series(date(2025, 1, 6), 640, closing_on_holidays(0.4)), 0.6, holiday)
    assert flagged(replay(readings, RULE)) == {holiday: VolumeStatus.DROP}
    assert (
        judge(Observation(holiday, 756), series(MONDAY, 91), RULE).status
        == VolumeStatus.NO_REFERENCE
    )


def test_a_declared_shutdown_is_expected():
    last = WEDNESDAY + timedelta(9)
    readings = scaled(series(MONDAY, 90), 0, WEDNESDAY, last)
    calendar = Calendar(declared=(DeclaredDays(name="Obra", first=WEDNESDAY, last=last),))
    assert flagged(replay(readings, RULE)) == nights(WEDNESDAY, 10)
    assert not flagged(replay(readings, VolumeRule(calendar=calendar)))


def test_a_habitual_month_end_peak_is_expected_and_a_loss_on_it_is_caught():
    peaks = [date(2026, *each) for each in [(2, 27), (3, 31), (4, 30), (5, 29), (6, 30), (7, 31)]]
    readings = series(date(2026, 2, 1), 200, lambda day: usual(day) * (2 if day in peaks else 1))
    assert flagged(replay(readings, RULE)) == {peaks[0]: VolumeStatus.SPIKE}
    assert flagged(replay(scaled(readings, 0.6, peaks[-1]), RULE))[peaks[-1]] == VolumeStatus.DROP


def test_a_gradual_season_stays_quiet():
    def level(day):
        return usual(day) * math.exp(0.7 * math.sin(day.toordinal() * math.tau / 365))

    assert len(flagged(replay(series(date(2025, 1, 6), 730, level), RULE))) <= 3


def test_a_harvest_that_starts_and_ends_sharply_is_expected_in_its_second_year():
    def level(day):
        return usual(day) * (3 if date(day.year, 7, 6) <= day <= date(day.year, 8, 23) else 1)

    readings = series(date(2025, 1, 6), 700, level)
    first_year = [Observation(each.day, each.value, SeriesMark.ACCEPTED) for each in readings[:365]]
    days = flagged(replay(first_year + readings[365:], RULE))
    assert date(2025, 7, 7) in days
    assert not [day for day in days if day.year == 2026]


@pytest.mark.parametrize("measure", Measure)
@pytest.mark.parametrize("share", [0.05, 0.4, 0.8])
def test_lumpy_sales_stay_quiet(measure, share):
    rng = random.Random(1)
    readings = series(MONDAY, 400, lambda _: (rng.random() < share) * rng.lognormvariate(3, 1))
    assert not flagged(replay(readings, VolumeRule(measure=measure)))


def test_a_day_that_is_normally_empty_is_fine():
    readings = series(MONDAY, 84, lambda day: 0 if day.weekday() == 6 else usual(day))
    verdicts = replay(scaled(readings, 0.6, WEDNESDAY), RULE)
    assert flagged(verdicts) == {WEDNESDAY: VolumeStatus.DROP}
    assert verdicts[-1].status == VolumeStatus.NORMAL


@pytest.mark.parametrize("amount", ["-1500.10", "900"])
def test_a_negative_amount_drops_towards_zero_or_past_it(amount):
    history = series(MONDAY, 65, lambda day: -usual(day))
    rule = VolumeRule(measure=Measure.AMOUNT)
    assert judge(Observation(WEDNESDAY, Decimal(amount)), history, rule).status == VolumeStatus.DROP
    assert (
        judge(Observation(WEDNESDAY, Decimal(-3100)), history, rule).status == VolumeStatus.NORMAL
    )


def poisson(rng, mean):
    return series(MONDAY, 84, lambda _: int(rng.poisson(mean)), noise=0)


def test_380_branches_raise_a_false_alarm_on_few_nights():
    rng, rule = np.random.default_rng(0), VolumeRule(together=380)
    branches = (poisson(rng, mean) for mean in np.geomspace(2, 400, 380))
    assert len({day for each in branches for day in flagged(replay(each, rule))}) <= 12


def test_a_small_steady_store_that_goes_silent_is_caught_on_the_first_night():
    readings = scaled(series(MONDAY, 84, lambda _: 6, noise=0.15), 0, WEDNESDAY, date.max)
    assert flagged(replay(readings, VolumeRule(together=380))) == nights(WEDNESDAY, 19)


def test_a_store_whose_empty_day_could_be_chance_is_caught_as_the_silence_lasts():
    readings = scaled(poisson(np.random.default_rng(0), 5), 0, WEDNESDAY, date.max)
    days = flagged(replay(readings, VolumeRule(together=380)))
    assert WEDNESDAY not in days
    assert nights(WEDNESDAY + timedelta(2), 17).items() <= days.items()


@pytest.mark.parametrize(
    "readings", [[Observation(MONDAY, 1)] * 2, [Observation(MONDAY, math.nan)]]
)
def test_a_repeated_day_or_a_value_that_is_no_number_is_refused(readings):
    with pytest.raises(ValueError, match="reading"):
        replay(readings, RULE)


def test_a_first_bridge_may_be_as_quiet_as_the_holiday_that_it_prolongs():
    christmas, friday = date(2025, 12, 25), date(2025, 12, 26)
    days = [christmas - timedelta(back) for back in range(1, 120)]
    works_on_holidays = [Observation(day, usual(day)) for day in days]
    quiet = Observation(friday, 1600)
    assert judge(quiet, [*works_on_holidays, Observation(christmas, 1500)], RULE).flagged is False
    assert (
        judge(quiet, [*works_on_holidays, Observation(christmas, 3150)], RULE).status
        is VolumeStatus.DROP
    )
