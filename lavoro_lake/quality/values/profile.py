"""A day's profile: a few kilobytes that say what its valid rows hold, with no personal data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

KEPT_HASHES = 128


class Amounts(NamedTuple):
    """The amounts of some rows. Logarithms keep a few huge sales from deciding what is typical."""

    rows: int = 0
    total: str = "0"  # A decimal.
    sized: int = 0  # The rows whose amount is neither empty nor zero.
    mean_log: float = 0  # Of those amounts, without their sign.
    variance_log: float = 0
    negative: int = 0
    largest: float = 0


class ProfiledColumn(NamedTuple):
    rows: int  # Fewer than the day's, if the column was measured on a sample.
    blank: int  # Empty, zero, or filled with the contract's default.
    distinct: int
    commonest: int  # The rows of the most common value that is not blank.
    garbled: int
    # The most common values. Empty unless the column has few values, and may be shown.
    values: Mapping[str, Amounts]
    sizes: Amounts = Amounts()  # Of a numeric column, such as a unit price.


class Digest(NamedTuple):
    """The rows without their key and dates. A large day gives the same sample of equal rows."""

    step: int = 1  # One in this many different rows was taken.
    rows: int = 0
    distinct: int = 0
    single: int = 0  # The rows that are like no other.
    hashes: str = ""  # The smallest hashes of the distinct rows, in order and apart by spaces.


@dataclass(frozen=True)
class DayProfile:
    amounts: Amounts = field(default_factory=Amounts)
    columns: Mapping[str, ProfiledColumn] = field(default_factory=dict)
    digest: Digest = field(default_factory=Digest)
    # The rows of each code in the columns that templates test, which may be columns of bronze.
    codes: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.amounts.rows

    @cached_property
    def hashes(self) -> frozenset[str]:
        return frozenset(self.digest.hashes.split())

    def to_json(self) -> str:
        parts = [self.amounts, self.columns, self.digest, self.codes]
        return json.dumps(parts, ensure_ascii=False, separators=(",", ":"), sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        amounts, stored, digest, codes = json.loads(text)
        columns = {}
        for name, fields in stored.items():
            column = ProfiledColumn(*fields)
            values = {value: Amounts._make(each) for value, each in column.values.items()}
            columns[name] = column._replace(values=values, sizes=Amounts(*column.sizes))
        return cls(Amounts(*amounts), columns, Digest(*digest), codes)
