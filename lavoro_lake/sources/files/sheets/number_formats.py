"""Excel stores a date, a time and a code as numbers. The cell's format tells which it is."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from functools import lru_cache, partial

from lavoro_lake.sources.files.sheets.sheet import Cell

NumberReader = Callable[[float], Cell]

_BUILT_IN = {**dict.fromkeys([*range(14, 23), 45, 47], "d"), 46: "[h]"}
# Two zeros or more, with the punctuation of a CPF or a CEP, but no decimal places.
_CODE = re.compile(r'0(?:0|\\[-./]|"[-./]"|-)+')
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_ELAPSED = re.compile(r"(?i)(\[[^\]]*\]|[^dmhys\[])*?\[(h+|m+|s+)\]")
_BRACKETS = re.compile(r"\[[^\]]*\]")
# Such as dd or yyyymmdd, but no letter of a word: some programs write General as Padrão.
_DATE_PART = re.compile(r"(?i)\b[dmhys][dmhysat]*\b")
_MILLISECONDS_A_DAY = 86_400_000


def style_readers(
    styles: Iterable[int], formats: Mapping[int, str], *, from_1904: bool
) -> dict[int, NumberReader]:
    """Given each style's format id, find the styles that show a number as something else."""
    known = {id: number_reader(code, from_1904) for id, code in {**_BUILT_IN, **formats}.items()}
    return {style: reader for style, id in enumerate(styles) if (reader := known.get(id))}


def number_reader(format: str, from_1904: bool = False) -> NumberReader | None:
    if _CODE.fullmatch(format):
        return partial(_code, format.count("0"))
    for_positives = _LITERAL.sub("", format[:255]).partition(";")[0]
    if _ELAPSED.match(for_positives):
        return _duration
    is_date = _DATE_PART.search(_BRACKETS.sub("", for_positives))
    return partial(_moment, from_1904) if is_date else None


def _code(digits: int, number: float) -> Cell:
    return f"{number:0{digits}.0f}" if number >= 0 and number % 1 == 0 else number


def _duration(days: float) -> Cell:
    try:
        return timedelta(milliseconds=round(days * _MILLISECONDS_A_DAY))
    except (OverflowError, ValueError):
        return days


@lru_cache(maxsize=4096)
def _moment(from_1904: bool, days: float) -> Cell:
    elapsed = _duration(days)
    if days < 0 or not isinstance(elapsed, timedelta):
        return days
    # Excel counts a 29 February 1900, which never was.
    start = date(1904, 1, 1) if from_1904 else date(1899, 12, 30 if days >= 60 else 31)
    try:
        moment = datetime.combine(start, time()) + elapsed
    except OverflowError:
        return days
    return moment.time() if days < 1 else moment
