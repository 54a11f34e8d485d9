"""Fingerprints: counts and sums of a source's rows, by day, branch and each filtered column.

A database computes its own (`database/fingerprint_query`). Those of bronze files and dropped files
are computed here. In both cases each value is first read as its declared type, so that the two
sides can be compared.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from lavoro_lake.model import audit_columns as audit
from lavoro_lake.model.anomalies import WHOLE_ROW
from lavoro_lake.model.digests import digest_of
from lavoro_lake.model.sources import Source
from lavoro_lake.sources.typed_values import as_text, only, read_as

Columns = Mapping[str, pa.Array]
_NUMBERS = ("NUMERIC", "FLOAT64", "INT64")
PRODUCT = "price times quantity"  # The name of the money sum, in a source that has no amount.


@dataclass(frozen=True)
class FingerprintSpec:
    """How a fingerprint uses each declared column."""

    source: Source
    timezone: str
    codes: Sequence[str] = ()  # Rows are grouped by their values,
    others: Sequence[str] = ()  # and by whether these are filled.
    sums: Sequence[str] = ()
    mark: str | None = None  # The latest in each group is kept.
    ignored: Collection[str] = ()  # These read as empty on both sides.

    @classmethod
    def of(cls, source: Source, filtered_on: Collection[str], timezone: str) -> Self:
        apart = {source.day, source.branch, source.change_mark}
        types = {name: kind for name, kind in source.types.items() if name not in apart}
        watched = {*source.watch, *(n for n in filtered_on if types.get(n) not in _NUMBERS[:2])}
        codes = [name for name in types if name in watched and name != source.amount]
        sums = [name for name, kind in types.items() if kind in _NUMBERS and name not in codes]
        others = [name for name in types if name not in codes and name not in sums]
        return cls(source, timezone, codes, others, sums, source.change_mark)

    def without(self, names: Collection[str]) -> Self:
        codes, others, sums = (
            [name for name in used if name not in names]
            for used in (self.codes, self.others, self.sums)
        )
        return replace(self, codes=codes, others=others, sums=sums, ignored=names)

    def typed(self, columns: Columns, name: str | None, length: int) -> pa.Array:
        """Read a column as declared. One that the source lacks is empty."""
        kind = self.source.types[name] if name else "STRING"
        sent = columns.get(audit.typed_column_of(name), columns.get(name)) if name else None
        is_empty = sent is None or name in self.ignored
        return read_as(pa.nulls(length) if is_empty else sent, kind, self.timezone)

    def code(self, columns: Columns, name: str | None, length: int) -> pa.Array:
        """Read a column as trimmed upper-case text. SQL Server and silver group 'a' with 'A '."""
        text = as_text(self.typed(columns, name, length))
        return pc.utf8_upper(pc.utf8_trim_whitespace(text)).fill_null("")

    def amounts(self, columns: Columns, length: int) -> pa.Array:
        """Return each row's money: the source's amount, or else its price times its quantity."""
        source = self.source
        pair = source.amount_factors
        if source.amount or not pair:
            return self.number(columns, source.amount, length)
        # Arrow multiplies only if the product's digits, 76 at most, are sure to fit.
        wide = pa.decimal256(37, 9)
        return pc.multiply(*(self.number(columns, n, length).cast(wide, safe=False) for n in pair))

    def number(self, columns: Columns, name: str | None, length: int) -> pa.Array:
        return read_as(self.typed(columns, name, length), "NUMERIC", self.timezone)

    def instants(self, marks: pa.Array) -> list[datetime | None]:
        zone = self.source.change_mark_zone or self.timezone
        return list(read_as(marks, "TIMESTAMP", zone).to_pylist())


@dataclass
class FingerprintGroup:
    rows: int = 0
    sums: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    # The sums of absolute values, which bound the rounding error of adding floats.
    sizes: dict[str, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    mark: datetime | None = None

    def add(self, other: "FingerprintGroup") -> None:
        self.rows += other.rows
        self.mark = max(filter(None, [self.mark, other.mark]), default=None)
        for ours, theirs in ((self.sums, other.sums), (self.sizes, other.sizes)):
            for name, total in theirs.items():
                ours[name] += total


@dataclass
class BranchFingerprint:
    """One branch on one day."""

    # By the values of the spec's codes, then by whether each of its others is filled.
    groups: dict[tuple[str | bool, ...], FingerprintGroup] = field(
        default_factory=lambda: defaultdict(FingerprintGroup)
    )
    # Each row's digest and amount, where the day is compared row by row.
    rows: Counter[tuple[bytes, Decimal]] = field(default_factory=Counter)


class Fingerprint:
    def __init__(self, spec: FingerprintSpec, by_row: Collection[date | None] = ()) -> None:
        self.spec = spec
        self.by_row = set(by_row)
        self.days: dict[date | None, dict[str, BranchFingerprint]] = defaultdict(
            lambda: defaultdict(BranchFingerprint)
        )

    def add_rows(self, days: pa.Array, columns: Columns) -> None:
        """Add rows, given as a source sent them or as a bronze file keeps them."""
        spec, length = self.spec, len(days)
        if (anomalies := columns.get(audit.ANOMALY)) is not None:
            is_record = pc.invert(pc.is_in(anomalies, pa.array(WHOLE_ROW)))
            columns = {name: only(values, is_record) for name, values in columns.items()}
        keys = [days, *(spec.code(columns, n, length) for n in self._grouping)]
        keys += [_is_filled(columns.get(name), length) for name in spec.others]
        names = [f"key{n}" for n in range(len(keys))]
        values = dict(zip(names, keys, strict=True))
        numbers = {name: spec.number(columns, name, length) for name in spec.sums}
        if spec.source.has_money and not spec.source.amount:
            numbers[PRODUCT] = spec.amounts(columns, length)
        for n, number in enumerate(numbers.values()):
            values |= {f"value{n}": number, f"size{n}": pc.abs(number)}
        totals = [([], "count_all"), *((name, "sum") for name in values if name not in names)]
        marks = columns.get(spec.mark or "")
        if marks is not None and marks.null_count < length:
            values["mark"] = marks
            totals.append(("mark", "max"))
        grouped = pa.table(values).group_by(names, use_threads=False).aggregate(totals)
        latest = grouped["mark_max"] if "mark" in values else pa.nulls(len(grouped))
        for row, mark in zip(grouped.to_pylist(), spec.instants(latest), strict=True):
            day, branch, *key = (row[name] for name in names)
            sums, sizes = (
                {name: row[f"{total}{n}_sum"] or Decimal(0) for n, name in enumerate(numbers)}
                for total in ("value", "size")
            )
            self.add_group(day, branch, key, FingerprintGroup(row["count_all"], sums, sizes, mark))
        wanted = pc.is_in(days, pa.array(self.by_row, pa.date32()))
        if wanted.true_count:
            self._add_digests(
                days.filter(wanted), {n: v.filter(wanted) for n, v in columns.items()}
            )

    def add_group(
        self, day: date | None, branch: str, key: Iterable[str | bool], group: FingerprintGroup
    ) -> None:
        self.days[day][branch].groups[tuple(key)].add(group)

    def add_day(self, day: date, branches: Mapping[str, BranchFingerprint]) -> None:
        for name, branch in branches.items():
            self.days[day][name].rows += branch.rows
            for key, group in branch.groups.items():
                self.add_group(day, name, key, group)

    def has_marks(self) -> bool:
        branches = (branch for day in self.days.values() for branch in day.values())
        return any(group.mark for branch in branches for group in branch.groups.values())

    def digest(self, day: date) -> str:
        """Hash a day's content, so that the same content is not acted on twice."""
        facts = [
            (name, key, group.rows, [f"{total:.6f}" for total in group.sums.values()], group.mark)
            for name, branch in sorted(self.days[day].items())
            for key, group in sorted(branch.groups.items())
        ]
        rows = sorted(row for branch in self.days[day].values() for row in branch.rows)
        return digest_of((facts, rows))

    @property
    def _grouping(self) -> list[str | None]:
        return [self.spec.source.branch, *self.spec.codes]

    def _add_digests(self, days: pa.Array, columns: Columns) -> None:
        spec, length = self.spec, len(days)
        source = spec.source
        cells = [as_text(spec.typed(columns, n, length)).fill_null("") for n in source.types]
        lines = pc.binary_join_element_wise(*map(pc.utf8_rtrim_whitespace, cells), "\x1f")
        branches = spec.code(columns, source.branch, length)
        amounts = spec.amounts(columns, length)
        rows = (each.to_pylist() for each in (days, branches, lines, amounts))
        for day, branch, line, amount in zip(*rows, strict=True):
            digest = hashlib.blake2b(line.encode(), digest_size=12).digest()
            self.days[day][branch].rows[digest, amount or Decimal(0)] += 1


def _is_filled(sent: pa.Array | None, length: int) -> pa.Array:
    if sent is None or sent.null_count == length:
        return pa.repeat(False, length)
    if not pa.types.is_string(sent.type):
        return sent.is_valid()
    return pc.not_equal(pc.utf8_rtrim(sent, " "), "").fill_null(False)
