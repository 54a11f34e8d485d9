"""The checks that decide whether a staged day is published."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from lavoro_lake.model.naming import Layer
from lavoro_lake.model.phrases import counted
from lavoro_lake.model.table import AnyTable
from lavoro_lake.quality.days.vanished_rows import VANISHED
from lavoro_lake.quality.rows.rule_pass import RowGroup
from lavoro_lake.quality.rows.rules import rules_of
from lavoro_lake.quality.schema.drift import SCHEMA
from lavoro_lake.records.attempt import Attempt, Check
from lavoro_lake.records.check_details import Details, DetailsByCompany
from lavoro_lake.records.ledger import Ledger, Tally

LEDGER = "ledger"
RULES = "rules"
DELIVERY = "delivery"
ACROSS_DAYS = "across_days"


class BronzeLedgerDetails(Details):
    source_rows: int
    bronze_rows: int


class SilverLedgerDetails(Details):
    bronze_rows: int
    valid: int
    rejected: int
    filtered: Mapping[str, int]  # Rows, by the name of the filter.
    filtered_amounts: Mapping[str, str] = {}  # Of the filters that left out an amount.


class GoldLedgerDetails(DetailsByCompany[str]):
    """The rows and amount of the inputs, in words. A table with no company has the key `all`."""


class DeliveryDetails(Details):
    files: tuple[str, ...] = ()


def checks_of(table: AnyTable) -> dict[str, str]:
    """Name and explain the checks that each day of a table goes through.

    Raises UsageError if its rules are wrongly declared, so that this shows before any run.
    """
    if table.id.layer is Layer.BRONZE:
        vanished = "A reload keeps the rows that the day was published with."
        return {
            LEDGER: "Bronze holds exactly the rows and the amount that the source counted.",
            SCHEMA: "The source's columns, types and nullability are as expected.",
            DELIVERY: "The day has rows, if days like it normally do, and every file was read.",
        } | ({} if table.is_snapshot else {VANISHED: vanished})
    rules_of(table, "prd")
    if table.id.layer is Layer.SILVER:
        ledger = "Each bronze row is published, rejected with a reason or filtered by a named rule."
    else:
        ledger = "Rows and amount add up to those of the inputs, company by company."
    rules = (
        "The day has rows, a unique key and filled columns, and its rows follow the contract. "
        "Each rule rejects the row, warns, or holds the day."
    )
    return {LEDGER: ledger, RULES: rules} if table.driving else {RULES: rules}


def total(groups: Iterable[RowGroup]) -> Tally:
    return sum((group.tally for group in groups), Tally())


def ledger_of(table: AnyTable, groups: Sequence[RowGroup], drivers: Sequence[Attempt]) -> Ledger:
    source = sum((driver.ledger.valid for driver in drivers), Tally())
    if table.id.layer is Layer.SILVER:
        # The template signs and converts amounts, so only its rows compare with bronze's.
        source = Tally(source.rows, total(groups).amount)
    return Ledger(
        source=source if table.driving else total(groups),
        valid=total(group for group in groups if group.is_valid),
        rejected=total(group for group in groups if group.reason),
        filtered=total(group for group in groups if group.filter),
    )


def check_bronze_ledger(sent: Tally, stored: Tally) -> Check:
    details = BronzeLedgerDetails(source_rows=sent.rows, bronze_rows=stored.rows)
    if sent == stored:
        summary = f"Bronze holds the source's {counted(sent.rows, 'row')}."
        return Check(LEDGER, True, summary, details=details)
    summary = (
        f"The source sent {sent.text}, but the bronze files hold {stored.text}. "
        "A file was changed after it was written: load the day again."
    )
    return Check(LEDGER, False, summary, details=details)


def check_silver_ledger(
    groups: Sequence[RowGroup], distinct_rows: Mapping[str, int], drivers: Sequence[Attempt]
) -> Check:
    """Every bronze row must come out of the template exactly once.

    `distinct_rows` counts the different bronze rows that came out, by load.
    """
    expected = {load: int(rows) for driver in drivers for load, rows in driver.inputs.items()}
    returned = count_rows((group.origin, group) for group in groups)
    dropped = multiplied = 0
    for load in expected.keys() | returned.keys():
        distinct = min(distinct_rows.get(load, 0), expected.get(load, 0))
        dropped += expected.get(load, 0) - distinct
        multiplied += returned[load] - distinct
    details = SilverLedgerDetails(
        bronze_rows=sum(expected.values()),
        valid=total(group for group in groups if group.is_valid).rows,
        rejected=total(group for group in groups if group.reason).rows,
        filtered=dict(count_rows((group.filter, group) for group in groups if group.filter)),
        filtered_amounts=_filtered_amounts(groups),
    )
    if not dropped and not multiplied:
        return Check(
            LEDGER, True, "Every bronze row is valid, rejected or filtered.", details=details
        )
    summary = (
        f"The template drops {dropped} and adds {multiplied} of {details.bronze_rows} bronze "
        "rows. Look for a join that misses or multiplies; to leave rows out, name the rule in "
        "motivo_filtro in place of a WHERE."
    )
    return Check(LEDGER, False, summary, details=details)


def check_gold_ledger(
    table: AnyTable, groups: Sequence[RowGroup], drivers: Mapping[AnyTable, Attempt]
) -> Check:
    """Gold must add up to its driving tables: company by company, if it has that column."""
    by_company = "empresa" in table.columns and all(driver.company for driver in drivers)
    with_amount = table.declaration.amount and all(d.declaration.amount for d in drivers)
    sides: dict[str, list[Tally]] = {}

    def add(side: int, company: str | None, rows: int, tally: Tally) -> None:
        pair = sides.setdefault(str(company).upper() if by_company else "all", [Tally(), Tally()])
        pair[side] += Tally(rows, tally.amount) if with_amount else Tally(rows)

    for driver, attempt in drivers.items():
        valid = attempt.ledger.valid
        add(0, driver.company.name if driver.company else None, valid.rows, valid)
    for group in groups:
        add(1, group.origin, group.counted, group.tally)
    faults = [
        f"{company}: its inputs hold {read.text}, and it accounts for {built.text}"
        for company, (read, built) in sides.items()
        if read != built
    ]
    details = GoldLedgerDetails(companies={name: read.text for name, (read, _) in sides.items()})
    if not faults:
        return Check(LEDGER, True, "It adds up to its inputs.", details=details)
    summary = f"{'; '.join(faults)}. Look for a join or a filter that drops or multiplies rows."
    return Check(LEDGER, False, summary, details=details)


def check_delivery(faults: Sequence[str], files: Sequence[str], lacks_rows: bool) -> Check:
    if lacks_rows:
        faults = [*faults, "The source sent no rows, though on days like this it normally does."]
    summary = " ".join(faults) or "The source delivered as it normally does."
    details = DeliveryDetails(files=tuple(files))
    return Check(DELIVERY, not faults, summary, blocking=False, details=details)


def count_rows(pairs: Iterable[tuple[str | None, RowGroup]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name, group in pairs:
        counts[str(name)] += group.tally.rows
    return counts


def _filtered_amounts(groups: Sequence[RowGroup]) -> dict[str, str]:
    names = sorted({group.filter for group in groups if group.filter})
    amounts = {name: total(g for g in groups if g.filter == name).amount for name in names}
    return {name: f"{amount:.2f}" for name, amount in amounts.items() if amount}
