"""Takes the profiles of a table's days in the warehouse."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

from lavoro_lake.lake import Lake
from lavoro_lake.model.naming import Relation
from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.privacy import MASK, example, scrub
from lavoro_lake.quality.values.judged_columns import JudgedColumns, judged_columns
from lavoro_lake.quality.values.profile import (
    KEPT_HASHES,
    Amounts,
    DayProfile,
    Digest,
    ProfiledColumn,
)
from lavoro_lake.warehouse.interface import Session

KEPT_VALUES = 64
_LONGEST_VALUE = 200
_PHONE = re.compile(r"\d\d\D{1,2}\d{4,5}[- ]?\d{4}\b")
_LARGEST_SAMPLE = 1600
# An accented letter in UTF-8 that was read as Windows-1252, or a byte that could not be read. A
# word may end in Ã before a quote, a dash or a trade mark, so those signs need a letter after them.
GARBLED = r"(?i)Ã[\x{80}-\x{9F}¡-¬\x{AD}¯-º¼ƒ‡‰Š\x{201A}€]|Ã[“”•][A-Z]|Â[ºª°]|\x{FFFD}"


def defer_profiles(
    lake: Lake, session: Session, table: AnyTable, rows: Mapping[date, int], staged: Relation | None
) -> Callable[[], dict[date, DayProfile]]:
    """Profile the `staged` rows, or else the published ones. `rows` is about each day's size."""
    columns, days = judged_columns(lake.catalog, table), sorted(rows)
    steps: dict[int, list[date]] = defaultdict(list)
    for day in days:
        steps[_step(rows[day])].append(day)
    valid = lake.control.sql(
        "pipeline/transform/profile_rows",
        relation=staged or lake.relation(table),
        day="_day" if staged else table.day_column,
        columns=list(table.declaration.columns),
        days=days,
        steps=steps,
    )
    sources: dict[Relation, dict[str, str]] = defaultdict(dict)
    for name, (source, column) in columns.sources.items():
        # Bronze lacks a column that was declared after its last load.
        if column.lower() in map(str.lower, session.columns(lake.relation(source)) or ()):
            sources[lake.relation(source)][name] = column
    counts = session.defer(
        lake.control.sql(
            "pipeline/transform/profile_columns",
            rows=valid,
            days=days,
            amount=table.declaration.amount,
            counted=columns.counted,
            sampled=columns.sampled,
            sized=columns.sized,
            integers=columns.integers,
            shown=columns.shown,
            blanks=columns.blanks,
            sources=sources,
            garbled=GARBLED,
            kept=KEPT_VALUES,
        )
    )
    parts = {"content": columns.content, "numbers": columns.numbers, "kept": KEPT_HASHES}
    digests = columns.content and session.defer(
        lake.control.sql("pipeline/transform/profile_digest", rows=valid, **parts)
    )

    def profiles() -> dict[date, DayProfile]:
        by_day = defaultdict(list)
        for row in counts.rows:
            by_day[row["_day"]].append(row)
        found = {}
        for row in digests.rows if digests else ():
            step = _step(rows[row["_day"]]) if columns.numbers else 1
            found[row["_day"]] = Digest(
                step, row["total"], row["kinds"], row["single"], row["hashes"]
            )
        return {day: _profile(columns, by_day[day], found.get(day, Digest())) for day in days}

    return profiles


def _step(rows: int) -> int:
    """Give a power of four, so that most days of a table have the same one."""
    return 1 << 2 * math.ceil(math.log2(max(1, rows / _LARGEST_SAMPLE)) / 2)


def _profile(
    judged: JudgedColumns, rows: Iterable[Mapping[str, Any]], digest: Digest
) -> DayProfile:
    columns: dict[str, ProfiledColumn] = {}
    values: dict[str, dict[str, Amounts]] = defaultdict(dict)
    for row in rows:
        name = row["name"]
        counts = (row[key] for key in ("column_rows", "blank", "kinds", "commonest", "garbled"))
        sums = row["column_sized"], row["column_logs"], row["column_squares"]
        columns[name] = ProfiledColumn._make([*counts, values[name], _sizes(*sums)])
        if row["total"] is not None:
            values[name][row["value"]] = _amounts(row)
    columns = {name: _masked(column) for name, column in columns.items()}
    values = {name: dict(column.values) for name, column in columns.items()}
    codes = {
        name: {v: a.rows for v, a in values[name].items()}
        for name in judged.known_codes
        if name in columns and len(values[name]) == columns[name].distinct
        if values[name] or not judged.may_be_unread(name)
    }
    return DayProfile(
        values.get("", {}).get("", Amounts()),
        {name: each for name, each in columns.items() if name and name not in judged.sources},
        digest,
        codes,
    )


def _masked(column: ProfiledColumn) -> ProfiledColumn:
    """Count all the values that look personal as one, the mask."""
    private = [each for value, each in column.values.items() if _is_private(value)]
    if not private:
        return column
    merged = Amounts(sum(a.rows for a in private), str(sum(Decimal(a.total) for a in private)))
    values = {v: a for v, a in column.values.items() if not _is_private(v)} | {MASK: merged}
    return column._replace(
        values=values,
        distinct=column.distinct - len(column.values) + len(values),
        commonest=max(column.commonest, merged.rows),
    )


@lru_cache(maxsize=4096)
def _is_private(value: str) -> bool:
    is_masked = scrub(value) != value or example(value) == MASK
    return is_masked or len(value) > _LONGEST_VALUE or bool(_PHONE.search(value))


def _amounts(row: Mapping[str, Any]) -> Amounts:
    return _sizes(row["sized"], row["logs"], row["squares"])._replace(
        rows=row["total"],
        total=f"{row['amount'] or 0:.2f}",
        negative=row["negative"],
        largest=round(row["largest"] or 0, 2),
    )


def _sizes(count: int, logs: float, squares: float) -> Amounts:
    if not (count and math.isfinite(logs)):
        return Amounts()
    variance = max(0.0, squares / count - (logs / count) ** 2)
    return Amounts(sized=count, mean_log=round(logs / count, 4), variance_log=round(variance, 4))
