"""Decides, by a tie-out's grain, which unequal amounts are differences. It does no I/O."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import takewhile

from lavoro_lake.catalog.tie_outs import CompanyTieOut
from lavoro_lake.model import portuguese as pt
from lavoro_lake.quality.privacy import scrub
from lavoro_lake.records.ctl.tie_outs import BothSides, WitnessDifference, digest

ONLY_IN_WITNESS, ONLY_IN_LAKE = "SO_NA_TESTEMUNHA", "SO_NO_LAKE"
OTHER_AMOUNT, OTHER_DAY = "OUTRO_VALOR", "OUTRO_DIA"
_WORDS = {
    ONLY_IN_WITNESS: "falta no lake",
    ONLY_IN_LAKE: "falta na testemunha",
    OTHER_AMOUNT: "os valores diferem",
    OTHER_DAY: "os dias diferem",
}


@dataclass(frozen=True)
class KeyAmounts:
    """What both sides have for one key, in the month and in the months around it."""

    key: str
    days: Mapping[date, BothSides]
    in_lake: bool = True
    in_witness: bool = True
    label: str | None = None  # The queries' `descricao`.
    kind: str | None = None  # The queries' `tipo`.

    def on(self, day: date) -> BothSides:
        return self.days.get(day, BothSides())


def differences_of(
    tie_out: CompanyTieOut,
    own: KeyAmounts,
    compared: Sequence[date],
    is_accepted: Callable[[WitnessDifference], bool],
) -> list[WitnessDifference]:
    """`compared` are the days of one month, in order, on which both sides can speak."""
    unequal = [day for day in compared if own.on(day).gap]
    if not unequal:
        return []
    match tie_out.declaration.grain:
        case "document":
            return list(_of_document(tie_out, own, unequal))
        case "balance":
            return list(_of_balance(tie_out, own, compared))
    daily = [_difference(tie_out, own, [day], own.on(day), day=day) for day in unequal]
    if tie_out.declaration.grain == "day":
        return [each for each in daily if abs(each.amount) > tie_out.tolerance]
    # Days that cancel out are a matter of timing, whether or not an accepted day is beside them.
    accepted = list(filter(is_accepted, daily))
    if abs(_total(daily)) <= tie_out.tolerance:
        return []
    return accepted if abs(_total(daily) - _total(accepted)) <= tie_out.tolerance else daily


def _of_document(
    tie_out: CompanyTieOut, own: KeyAmounts, unequal: Sequence[date]
) -> Iterator[WitnessDifference]:
    total = sum(own.days.values(), BothSides())
    if abs(total.gap) > tie_out.tolerance:
        absent = ONLY_IN_WITNESS if not own.in_lake else None if own.in_witness else ONLY_IN_LAKE
        yield _difference(tie_out, own, unequal, total, absent or OTHER_AMOUNT)
    # A document that was reversed later is worth nothing on either side, whatever its days.
    elif total.witness and any(abs(own.on(day).gap) > tie_out.tolerance for day in unequal):
        yield _difference(tie_out, own, unequal, total, OTHER_DAY)


def _of_balance(
    tie_out: CompanyTieOut, own: KeyAmounts, compared: Sequence[date]
) -> Iterator[WitnessDifference]:
    """The month's last balance decides, and the days since the two last agreed are in doubt."""
    since = takewhile(lambda day: abs(own.on(day).gap) > tie_out.tolerance, reversed(compared))
    if days := sorted(since):
        yield _difference(tie_out, own, days, own.on(days[-1]))


def _difference(
    tie_out: CompanyTieOut,
    own: KeyAmounts,
    days: Sequence[date],
    total: BothSides,
    kind: str = OTHER_AMOUNT,
    day: date | None = None,
) -> WitnessDifference:
    """`day` is given where each day of a key is a difference of its own."""
    company = tie_out.company.name
    is_moved = kind == OTHER_DAY
    kind = kind if is_moved else own.kind or kind
    is_balance = tie_out.declaration.grain == "balance"
    when = f"Saldo em {pt.day(days[-1])}" if is_balance else pt.day(day) if day else None
    what = ". ".join(filter(None, [own.label or own.key, when]))
    sides = [pt.money(total.lake), pt.money(total.witness)]
    if is_moved:
        sides = [
            pt.days(d for d, amounts in own.days.items() if getattr(amounts, side))
            for side in ("lake", "witness")
        ]
    # status/causes.py groups doubts by the first sentence, since ctl.ressalvas has no column for
    # the tie-out.
    cause = (
        f"Conferência {tie_out.name} de {company.upper()}. {what}: "
        f"{_WORDS.get(kind, kind.replace('_', ' '))} (lake: {sides[0]}; testemunha: {sides[1]})."
    )
    return WitnessDifference(
        tie_out=tie_out.name,
        company=company,
        table=tie_out.table.id,
        subject=digest(tie_out.name, company, own.key, day),
        key=scrub(own.key) or None,
        kind=kind,
        amount=total.lake if is_moved else total.gap,
        cause=scrub(cause),
        days={each: own.on(each) for each in days},
    )


def _total(differences: Collection[WitnessDifference]) -> Decimal:
    return sum((each.amount for each in differences), Decimal(0))
