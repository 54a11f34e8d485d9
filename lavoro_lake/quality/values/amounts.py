"""Judges a day's amount: its typical row, overall and by category, its sign, and its largest row.

The day's total is judged with its rows, by the volume rule.
"""

import math
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from functools import partial
from statistics import median

from lavoro_lake.model.values import ValueLimits
from lavoro_lake.quality.values.anomaly import Anomaly, AnomalyKind
from lavoro_lake.quality.values.history import FEWEST_DAYS, Figure, ProfiledDay, ValueHistory
from lavoro_lake.quality.values.profile import Amounts, DayProfile
from lavoro_lake.quality.volume import variation

_FEWEST_ROWS = 5
# A day in the wrong unit is ten times off, give or take its own variation.
_WRONG_UNIT, _NEVER_NEAR = math.log(8), math.log(3)
# A category's prices move more than the whole table's, with a promotion or a harvest.
_WIDER_WITHIN = 3
# An integer may be a code or a running number, so only a change of unit counts.
_LEAST_FOR_INTEGERS = math.log(5)


def judge_amounts(
    today: DayProfile,
    history: ValueHistory,
    limits: ValueLimits,
    column: str | None,
    integers: Collection[str],
) -> list[Anomaly]:
    found = list(_judge_main_amount(today, history, limits, column)) if column else []
    if not any(each.kind is AnomalyKind.TYPICAL for each in found):
        found += _judge_other_numbers(today, history, limits, column, integers)
    return found


def _judge_other_numbers(
    today: DayProfile,
    history: ValueHistory,
    limits: ValueLimits,
    amount: str | None,
    integers: Collection[str],
) -> Iterator[Anomaly]:
    numbers = {n: c.sizes for n, c in today.columns.items() if c.sizes.sized and n != amount}
    for name, sizes in numbers.items():
        least = math.log1p(limits.amount_percent / 100)
        least = max(least, _LEAST_FOR_INTEGERS) if name in integers else least
        usual = _usual_typical(sizes, history, partial(_sizes_of, name), least, len(numbers))
        if usual is not None:
            found = _typical(AnomalyKind.TYPICAL, name, None, sizes, usual)
            yield found.model_copy(update={"rows": today.rows, "amount": None})


def _judge_main_amount(
    today: DayProfile, history: ValueHistory, limits: ValueLimits, column: str
) -> Iterator[Anomaly]:
    whole, least = today.amounts, math.log1p(limits.amount_percent / 100)

    def negative(past: ProfiledDay) -> Figure:
        return Figure(past.profile.amounts.negative / past.profile.rows, past.profile.rows)

    share = Figure(whole.negative / whole.rows, whole.rows)
    if (usual := history.usual_share(share, negative, limits.share_points / 100)) is not None:
        yield Anomaly(
            kind=AnomalyKind.NEGATIVE,
            column=column,
            observed=share.value,
            expected=usual,
            rows=round(abs(share.value - usual) * whole.rows),
        )
    if (usual := _usual_typical(whole, history, lambda each: each.amounts, least, 1)) is not None:
        furthest = max(abs(each.profile.amounts.mean_log - usual) for each in history.trusted)
        never = abs(whole.mean_log - usual) >= _WRONG_UNIT and furthest < _NEVER_NEAR
        yield _typical(AnomalyKind.TYPICAL, column, None, whole, usual, never_happens=never)
        return  # It explains the rest.
    groups = [
        (name, value, amounts)
        for name, each in today.columns.items()
        for value, amounts in each.values.items()
        if amounts.sized >= _FEWEST_ROWS and amounts.rows < each.rows
    ]
    for name, value, amounts in groups:
        within = partial(_within, name, value)
        usual = _usual_typical(amounts, history, within, _WIDER_WITHIN * least, len(groups))
        if usual is not None:
            found = _typical(AnomalyKind.TYPICAL_WITHIN, name, value, amounts, usual)
            yield found.of_sample(today.columns[name].rows, today.rows)
    if seen := _exceeded_largest(whole, history, limits):
        yield Anomaly(
            kind=AnomalyKind.LARGEST,
            column=column,
            observed=whole.largest,
            expected=seen,
            rows=1,
            amount=Decimal(f"{whole.largest:.2f}"),
        )


def _sizes_of(column: str, profile: DayProfile) -> Amounts | None:
    return profile.columns[column].sizes if column in profile.columns else None


def _within(column: str, value: str, profile: DayProfile) -> Amounts | None:
    return profile.columns[column].values.get(value) if column in profile.columns else None


def _usual_typical(
    today: Amounts,
    history: ValueHistory,
    select: Callable[[DayProfile], Amounts | None],
    least: float,
    among: int,
) -> float | None:
    def read(past: ProfiledDay) -> Figure | None:
        amounts = select(past.profile)
        return amounts and Figure(amounts.mean_log, amounts.sized)

    def unit() -> float:
        past = list(filter(None, (select(each.profile) for each in history.trusted)))
        freedom = sum(max(0, each.sized - 1) for each in past)
        pooled = sum(each.variance_log * each.sized for each in past) / max(1, freedom)
        # One odd row among a few alike moves their mean, but it raises their variance too.
        return max(pooled, today.variance_log)

    if today.sized < _FEWEST_ROWS:
        return None
    # More rows than usual are often one large order, which says little more than its first row.
    rows = min(today.sized, max((f.rows for f in map(read, history.trusted[:7]) if f), default=0))
    return history.usual_level(Figure(today.mean_log, max(1, rows)), read, unit, least, among)


def _typical(
    kind: AnomalyKind,
    column: str,
    value: str | None,
    amounts: Amounts,
    usual: float,
    *,
    never_happens: bool = False,
) -> Anomaly:
    return Anomaly(
        kind=kind,
        column=column,
        value=value,
        observed=round(math.exp(amounts.mean_log), 2),
        expected=round(math.exp(usual), 2),
        rows=amounts.rows,
        amount=Decimal(amounts.total),
        never_happens=never_happens,
    )


def _exceeded_largest(today: Amounts, history: ValueHistory, limits: ValueLimits) -> float | None:
    """Give the largest amount ever seen, if today's is too far above it.

    With a tail that falls as a power, one day in `n * k ** power` has a row of `k` times the
    largest of `n` days. The days' own largest rows show that power: their logarithms have a
    standard deviation of 1.28 divided by it.
    """
    largest = (each.profile.amounts.largest for each in (*history.trusted, *history.accepted))
    logs = [math.log(each) for each in largest if each]
    if len(logs) < FEWEST_DAYS or not today.largest:
        return None
    middle = median(logs)
    tail = variation.spread([abs(each - middle) for each in logs]) / 1.28
    room = max(math.log(limits.largest_times), -tail * math.log(len(logs) * history.chance()))
    return round(math.exp(max(logs)), 2) if math.log(today.largest) > max(logs) + room else None
