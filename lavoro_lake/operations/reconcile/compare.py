"""Says how two fingerprints of a day differ. Pure."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from lavoro_lake.records.ledger import Tally
from lavoro_lake.sources.fingerprint import (
    PRODUCT,
    BranchFingerprint,
    Fingerprint,
    FingerprintGroup,
    FingerprintSpec,
)

_NOTHING = FingerprintGroup()
_SHOWN = Decimal("1e-6")
# Each row is rounded to nine places, and a float stands for its decimal to sixteen digits.
_PER_ROW, _PER_UNIT = Decimal("2e-9"), Decimal("1e-15")
_HALF_A_CENTAVO = Decimal("0.005")


@dataclass(frozen=True)
class Unlike:
    branch: str
    source: Tally
    lake: Tally
    changed: Tally
    columns: tuple[str, ...]


def compare(source: Fingerprint, lake: Fingerprint, day: date) -> Iterator[Unlike]:
    spec = source.spec
    by_row = day in source.by_row and day in lake.by_row
    for name in sorted(source.days[day].keys() | lake.days[day].keys()):
        theirs, ours = (side.days[day].get(name, BranchFingerprint()) for side in (source, lake))
        pairs = {
            key: (theirs.groups.get(key, _NOTHING), ours.groups.get(key, _NOTHING))
            for key in theirs.groups.keys() | ours.groups.keys()
        }
        # Where the count is the same, whatever else differs was edited in place.
        edits = [_edited(spec, *pair) for pair in pairs.values() if pair[0].rows == pair[1].rows]
        gained = {key: a.rows - b.rows for key, (a, b) in pairs.items() if a.rows > b.rows}
        lost = {key: b.rows - a.rows for key, (a, b) in pairs.items() if a.rows < b.rows}
        if not (gained or lost or any(edits) or (by_row and theirs.rows != ours.rows)):
            continue
        if by_row:
            gone, come = ours.rows - theirs.rows, theirs.rows - ours.rows
            left = Tally(gone.total(), sum((a * n for (_, a), n in gone.items()), Decimal(0)))
            changed = _moved(left, come.total())
        else:
            shrunk = (_tally(spec, pairs[k][1]) - _tally(spec, pairs[k][0]) for k in lost)
            changed = _moved(sum(shrunk, Tally()), sum(gained.values()))
            changed += Tally(sum(map(bool, edits)))
        columns = {column for each in edits for column in each}
        columns |= {c for n, c in enumerate([*spec.codes, *spec.others]) if _swap(gained, lost, n)}
        totals = [_total(spec, side) for side in (theirs, ours)]
        yield Unlike(name, totals[0], totals[1], _rounded(changed), tuple(sorted(columns)))


def _edited(spec: FingerprintSpec, theirs: FingerprintGroup, ours: FingerprintGroup) -> list[str]:
    columns = [spec.mark] if spec.mark and theirs.mark != ours.mark else []
    for name in spec.sums:
        drift = _SHOWN / 2 + ours.rows * _PER_ROW + ours.sizes[name] * _PER_UNIT
        if abs(theirs.sums[name] - ours.sums[name]) > min(drift, _HALF_A_CENTAVO):
            columns.append(name)
    return columns


def _moved(left: Tally, arrived: int) -> Tally:
    """Rows that left one group while as many joined another were changed, not lost."""
    return left if left.rows <= arrived else Tally(arrived)


def _swap(
    gained: dict[tuple[str | bool, ...], int], lost: dict[tuple[str | bool, ...], int], column: int
) -> bool:
    """Tell whether one value of a column lost rows while another gained some."""
    balance: Counter[str | bool] = Counter()
    for groups, sign in ((gained, 1), (lost, -1)):
        for key, rows in groups.items():
            balance[key[column]] += sign * rows
    return min(balance.values(), default=0) < 0 < max(balance.values(), default=0)


def _tally(spec: FingerprintSpec, group: FingerprintGroup) -> Tally:
    return Tally(group.rows, group.sums.get(spec.source.amount or PRODUCT, Decimal(0)))


def _total(spec: FingerprintSpec, branch: BranchFingerprint) -> Tally:
    return _rounded(sum((_tally(spec, group) for group in branch.groups.values()), Tally()))


def _rounded(tally: Tally) -> Tally:
    """Drop the noise of floats, which lies far below the centavo."""
    return Tally(tally.rows, Decimal(f"{tally.amount:.4f}") + 0)
