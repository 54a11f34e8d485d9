"""Numbers, dates and lists as they are written in Brazil."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from lavoro_lake.model.days import stretches

_SEPARATORS = str.maketrans(",.", ".,")


def number(value: float | Decimal, places: int = 0, sign: str = "") -> str:
    return f"{value:{sign}z,.{places}f}".translate(_SEPARATORS)


def money(value: float | Decimal) -> str:
    return f"R$ {number(value, 2)}".replace("R$ -", "-R$ ")


def count(how_many: int, one: str, many: str) -> str:
    return f"{number(how_many)} {one if how_many == 1 else many}"


def day(value: date) -> str:
    return f"{value:%d/%m/%Y}"


def days(values: Iterable[date]) -> str:
    runs = stretches(set(values))
    return listing([day(r[0]) if len(r) == 1 else f"{day(r[0])} a {day(r[-1])}" for r in runs], 4)


def instant(value: datetime, timezone: str) -> str:
    return f"{value.astimezone(ZoneInfo(timezone)):%d/%m/%Y %H:%M}"


def listing(items: Sequence[object], most: int = 10) -> str:
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"mais {len(items) - most}")
    return " e ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def at_most(lines: Sequence[str], most: int = 10) -> list[str]:
    return [*lines[:most], *([f"E mais {len(lines) - most}."] if len(lines) > most else [])]
