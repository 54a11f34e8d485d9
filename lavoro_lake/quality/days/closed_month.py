"""The check that reports what has changed in a month since its close."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from pydantic import field_serializer

from lavoro_lake.records.attempt import Check
from lavoro_lake.records.check_details import Details, DetailsByCompany

CLOSE = "close"
UNCHANGED = "Nothing in a closed month has changed since the close."


class ChangeSinceClose(Details):
    difference: Decimal
    # The amount at the close and today. They are text, since one that looks like a CPF is masked.
    frozen: str
    now: str
    added: int
    removed: int
    changed: int

    @field_serializer("difference")
    def _with_sign(self, difference: Decimal) -> str:
        return f"{difference:+.2f}"


class CloseDetails(DetailsByCompany[ChangeSinceClose]):
    """How a day of a closed month has changed, for each company where it has."""


def changes_since_close(check: Check) -> Mapping[str, ChangeSinceClose]:
    """Return the changes by company. Any check but `close` has none."""
    details = check.details.read_as(CloseDetails) if check.name == CLOSE else None
    return details.companies if details else {}


def check_close(rows: Sequence[Mapping[str, Any]]) -> Check:
    """Judge a day by its companies whose rows differ from the close."""
    if not rows:
        return Check(CLOSE, True, UNCHANGED, blocking=False)
    changes = {
        row["company"]: ChangeSinceClose(
            difference=row["live_amount"] - row["frozen_amount"],
            frozen=f"{row['frozen_amount']:.2f}",
            now=f"{row['live_amount']:.2f}",
            added=row["added"],
            removed=row["removed"],
            changed=row["changed"],
        )
        for row in sorted(rows, key=lambda row: row["company"])
    }
    summary = " ".join(
        f"{company} was closed at {c.frozen} and is now {c.now}, a difference of "
        f"{c.difference:+.2f} (rows: {c.added} added, {c.removed} removed, {c.changed} changed)."
        for company, c in changes.items()
    )
    return Check(CLOSE, False, summary, blocking=False, details=CloseDetails(companies=changes))
