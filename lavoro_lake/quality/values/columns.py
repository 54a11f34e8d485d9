"""Judges a day's columns: blank or constant ones, their mix of values, and new codes."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import cache, partial
from statistics import fmean, median

from lavoro_lake.model.values import ValueLimits
from lavoro_lake.quality.values.anomaly import Anomaly, AnomalyKind
from lavoro_lake.quality.values.history import FEWEST_DAYS, Figure, ProfiledDay, Read, ValueHistory
from lavoro_lake.quality.values.profile import DayProfile, ProfiledColumn
from lavoro_lake.quality.volume import variation

_FEWEST_ROWS = 10
# A column is open, as a list of products is, if more of its days bring a code that never recurs.
_DAYS_WITH_ONE_OFFS = 0.03
# Rows come in orders, so a value is missing more often than its count of rows would suggest.
_LEAST_DISPERSION = 2


def garbled_text(today: DayProfile, history: ValueHistory) -> Iterator[Anomaly]:
    """This needs no history. A column that was released with such text may keep about as much."""
    for name, column in today.columns.items():
        read = _reading(name, lambda each: each.garbled)
        past = (read(each) for each in (*history.trusted, *history.accepted) if each.is_judged)
        if column.garbled and column.garbled / column.rows > 3 * max(
            (each.value for each in past if each), default=0
        ):
            yield Anomaly(kind=AnomalyKind.GARBLED, column=name, rows=column.garbled)


def judge_columns(
    today: DayProfile, history: ValueHistory, limits: ValueLimits
) -> Iterator[Anomaly]:
    least, among = limits.share_points / 100, len(today.columns)
    values = sum(len(column.values) for column in today.columns.values())
    for name, column in today.columns.items():
        if column.rows < _FEWEST_ROWS:
            continue
        blank = Figure(column.blank / column.rows, column.rows)
        usual = history.usual_share(blank, _reading(name, lambda each: each.blank), least, among)
        if usual is not None and blank.value > usual:
            yield _of_share(AnomalyKind.BLANK, name, blank.value, usual, today)
        elif (usual := _usual_commonest(name, column, history, least, among)) is not None:
            yield _of_share(AnomalyKind.CONSTANT, name, 1, usual, today)
        elif column.values:
            found = _judge_mix(name, column, history, least, values)
            yield from (each.of_sample(column.rows, today.rows) for each in found)


def new_codes(
    today: DayProfile, history: ValueHistory, limits: ValueLimits, known: Mapping[str, set[str]]
) -> Iterator[Anomaly]:
    """Find the codes that no trusted day had, in the columns that decide which rows count."""
    for name, codes in today.codes.items():
        profiles = (each.profile for each in (*history.trusted, *history.accepted))
        past = [profile.codes[name] for profile in profiles if name in profile.codes]
        days = Counter(code for each in past for code in each)
        new = [c for c in codes if c not in days and c.strip().upper() not in known.get(name, {c})]
        if not new or len(past) < FEWEST_DAYS:
            continue
        one_offs = [
            sum(rows for code, rows in each.items() if days[code] == 1) / sum(each.values())
            for each in past
            if any(days[code] == 1 and code not in known[name] for code in each)
        ]
        is_open = len(one_offs) > max(1, _DAYS_WITH_ONE_OFFS * len(past))
        least = max(3 * max(one_offs), limits.share_points / 100) if is_open else 0
        for code in new:
            if codes[code] > least * sum(codes.values()):
                amounts = today.columns[name].values[code] if name in today.columns else None
                yield Anomaly(
                    kind=AnomalyKind.NEW_CODE,
                    column=name,
                    value=code,
                    rows=codes[code],
                    amount=amounts and Decimal(amounts.total),
                )


def _reading(name: str, count: Callable[[ProfiledColumn], int | None]) -> Read:
    """Read the share of a column's rows that `count` counts."""

    def read(past: ProfiledDay) -> Figure | None:
        column = past.profile.columns.get(name)
        rows = count(column) if column else None
        return Figure(rows / column.rows, column.rows) if column and rows is not None else None

    return read


def _of_share(
    kind: AnomalyKind, name: str, share: float, usual: float, today: DayProfile
) -> Anomaly:
    amount = Decimal(today.amounts.total) if share == 1 and today.amounts.sized else None
    rows = round(share * today.rows)
    return Anomaly(kind=kind, column=name, observed=share, expected=usual, rows=rows, amount=amount)


def _usual_commonest(
    name: str, column: ProfiledColumn, history: ValueHistory, least: float, among: int
) -> float | None:
    """Give the usual share of the most common value, if it is odd that no other is left."""
    if column.distinct != 1:
        return None

    def read(past: ProfiledDay) -> Figure | None:
        each = past.profile.columns.get(name)
        filled = each.rows - each.blank if each else 0
        return Figure(each.commonest / filled, filled) if each and filled else None

    return history.usual_share(Figure(1, column.commonest), read, least, among)


def _rows_of(value: str, column: ProfiledColumn) -> int | None:
    if value in column.values:
        return column.values[value].rows
    return 0 if len(column.values) == column.distinct else None


def _judge_mix(
    name: str, column: ProfiledColumn, history: ValueHistory, least: float, among: int
) -> Iterator[Anomaly]:
    latest = (each.profile.columns.get(name) for each in history.alike[:3])
    dispersion = cache(partial(_dispersion, name, history))
    for value in sorted({*column.values, *(v for each in latest if each for v in each.values)}):
        read, rows = _reading(name, partial(_rows_of, value)), _rows_of(value, column)
        if rows is None:
            continue
        share = Figure(rows / column.rows, column.rows)
        usual = history.usual_share(share, read, least, among, dispersion)
        if usual is None and not rows:
            usual = _share_if_always_there(read, column.rows, history, among)
        if usual is not None:
            yield Anomaly(
                kind=AnomalyKind.MIX if rows else AnomalyKind.VANISHED,
                column=name,
                value=value,
                observed=share.value,
                expected=usual,
                rows=rows or round(usual * column.rows),
                amount=Decimal(column.values[value].total) if rows else None,
            )


def _dispersion(name: str, history: ValueHistory) -> float:
    """Estimate how many rows come at once with one value. A rare value's past cannot show it."""
    days = (each.profile.columns.get(name) for each in history.alike[: 3 * FEWEST_DAYS])
    past = [column for column in days if column and column.values]
    rows, every = sum(column.rows for column in past), Counter[str]()
    for column in past:
        every.update({value: each.rows for value, each in column.values.items()})
    # Pearson's statistic, over its degrees of freedom.
    squares = (a.rows**2 / c.rows / every[value] for c in past for value, a in c.values.items())
    freedom = max(1, len(every) - 1) * max(1, len(past) - 1)
    return max(1, (rows * sum(squares) - every.total()) / freedom)


def _share_if_always_there(
    read: Read, rows: int, history: ValueHistory, among: int
) -> float | None:
    """Give a value's usual share, if chance would not leave it out of this many rows."""
    past = [figure for figure in map(read, history.alike) if figure]
    past = past if len(past) >= FEWEST_DAYS else history.figures(read)
    accepted = [figure for figure in map(read, history.accepted) if figure]
    if len(past) < FEWEST_DAYS or any(not each.value for each in accepted):
        return None
    usual = min(median(each.value for each in past), fmean(each.value for each in past[:7]))
    if not 0 < usual < 1 or sum(not each.value and each.rows >= rows / 2 for each in past) > 1:
        return None
    dispersion = fmean((each.value - usual) ** 2 * each.rows for each in past) / usual
    surprise = variation.surprise_of_silence(usual * rows, max(_LEAST_DISPERSION, dispersion))
    return usual if surprise > -math.log(history.chance(among)) else None
