"""Invents a year of sales, steady or as lumpy as a wholesaler's."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

import numpy as np
import pandas as pd

_WEEK = (1.1, 1.05, 1.0, 1.05, 1.0, 0.5, 0.3)
_BRANCHES, _CATEGORIES, _PRODUCTS = 12, 45, 3000


def invent(rows: int, lumpiness: float, days: int = 365) -> pd.DataFrame:
    """With `lumpiness`, rows come in orders of one branch and size, and days differ by chance."""
    rng = np.random.default_rng([rows, days])
    category = rng.choice(_CATEGORIES, _PRODUCTS, p=_falling(_CATEGORIES))
    price = np.exp(rng.normal(4, 0.7, _CATEGORIES)[category] + rng.standard_t(8, _PRODUCTS) * 0.8)
    sold = []
    for number in range(days):
        day = date(2025, 1, 6) + timedelta(number)
        wanted = rng.poisson(rows * _WEEK[day.weekday()] * rng.lognormal(0, 0.02 + lumpiness / 5))
        lines = np.ceil(rng.lognormal(0, 1.2 * lumpiness, wanted)).astype(int)
        order = np.repeat(np.arange(wanted), lines)[:wanted]
        product = rng.choice(_PRODUCTS, wanted, p=_falling(_PRODUCTS, 0.6))
        # Half of an order's lines are of the kind of goods that it starts with.
        kind = category[np.where(rng.random(wanted) < 0.5, product[order], product)]
        size = rng.lognormal(0, lumpiness, wanted)[order] * rng.lognormal(0, 0.7, wanted)
        columns = {
            "dia": day,
            "filial": rng.choice(_BRANCHES, wanted, p=_falling(_BRANCHES))[order].astype(str),
            "categoria": [f"C{each}" for each in kind],
            "quantidade": np.ceil(size).astype(int),
            "valor": np.ceil(size) * np.ceil(100 * price[product]) / 100,
        }
        sold.append(pd.DataFrame(columns))
    return pd.concat(sold, ignore_index=True)


def _falling(count: int, power: float = 1.1) -> np.ndarray:
    weights = 1 / np.arange(1, count + 1) ** power
    return np.asarray(weights / weights.sum())


INVENTED: dict[str, Callable[[], pd.DataFrame]] = {
    "Steady, 600": partial(invent, 600, 0),
    "Lumpy, 600": partial(invent, 600, 1),
    "Lumpy, 60": partial(invent, 60, 1),
}
