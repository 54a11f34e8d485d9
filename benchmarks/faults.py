"""Faults of several sizes, each as a change to one day's sales."""

from collections.abc import Callable

import numpy as np
import pandas as pd

# Takes the day's rows and those of the day before.
Fault = Callable[[pd.DataFrame, pd.DataFrame, np.random.Generator], pd.DataFrame]
Rows = Callable[[pd.DataFrame, np.random.Generator], "pd.Series[bool]"]


def _share(share: float) -> Rows:
    return lambda day, rng: pd.Series(rng.random(len(day)) < share, day.index)


def _commonest(column: str, place: int) -> Rows:
    def rows(day: pd.DataFrame, _: np.random.Generator) -> "pd.Series[bool]":
        return day[column] == day[column].value_counts().index[: place + 1][-1]

    return rows


def _times(factor: float, rows: Rows) -> Fault:
    return lambda day, _, rng: day.assign(valor=day["valor"] * np.where(rows(day, rng), factor, 1))


def _one_huge_row(day: pd.DataFrame, _: pd.DataFrame, __: np.random.Generator) -> pd.DataFrame:
    return _times(1000, lambda d, _: pd.Series(d.index == d["valor"].idxmax(), d.index))(day, _, __)


def _blank(share: float) -> Fault:
    return lambda day, _, rng: day.assign(categoria=day["categoria"].mask(_share(share)(day, rng)))


def _relabelled(share: float) -> Fault:
    def fault(day: pd.DataFrame, _: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        third = day["categoria"].value_counts().index[:3][-1]
        return day.assign(categoria=day["categoria"].mask(_share(share)(day, rng), third))

    return fault


def _repeated(share: float) -> Fault:
    return lambda day, _, rng: pd.concat([day, day[_share(share)(day, rng)]])


FAULTS: dict[str, Fault] = {
    **{f"Every amount times {n:g}": _times(n, _share(1)) for n in (100, 0.1, 2, 1.5, 1.25, -1)},
    "A tenth of the amounts times 100": _times(100, _share(0.1)),
    "The largest row times 1,000": _one_huge_row,
    "The second branch's amounts times 10": _times(10, _commonest("filial", 1)),
    "The third category's amounts times 100": _times(100, _commonest("categoria", 2)),
    "The third category's amounts times 3": _times(3, _commonest("categoria", 2)),
    "Category blank throughout": _blank(1),
    "Category blank in 30% of the rows": _blank(0.3),
    "One category throughout": _relabelled(1),
    "40% of the rows moved to one category": _relabelled(0.4),
    "Quantity 1 throughout": lambda day, _, __: day.assign(quantidade=1),
    "The second category gone": lambda day, _, rng: day[~_commonest("categoria", 1)(day, rng)],
    "Every row twice, under new keys": _repeated(1),
    "30% of the rows twice": _repeated(0.3),
    "10% of the rows twice": _repeated(0.1),
    "The day before, under this date": lambda _, before, __: before,
    "The day before, added to this one": lambda day, before, _: pd.concat([day, before]),
}
