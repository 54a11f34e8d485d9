"""Month closes. Each is an immutable record beside bronze, with the rows that it froze."""

import hashlib
from datetime import date, datetime
from typing import Literal

from lavoro_lake.model.naming import TableId
from lavoro_lake.records.files.bronze_store import BronzeStore
from lavoro_lake.records.files.manifest import Stored
from lavoro_lake.records.ledger import Tally


class Close(Stored):
    format_version: Literal[1] = 1
    month: str  # As 2026-01.
    closed_at: datetime
    file: str  # From the table's folder.
    sha256: str  # Of the file. The totals alone would not show an altered customer.
    columns: dict[str, str]  # Each one's type, as it was declared.
    totals: dict[str, dict[date, Tally]]  # By company, including those without rows.

    def total(self, company: str) -> Tally:
        return sum(self.totals[company].values(), Tally())


def month_of(day: date) -> str:
    return f"{day:%Y-%m}"


def closes_in_force(store: BronzeStore, table: TableId) -> dict[str, dict[str, Close]]:
    """Return each company's close, by month. If two closes raced, the first one counts."""
    closes = [store.read_manifest(Close, path) for path in store.manifest_paths(table)]
    found: dict[str, dict[str, Close]] = {}
    for close in sorted(closes, key=lambda close: (close.closed_at, close.file)):
        for company in close.totals:
            found.setdefault(close.month, {}).setdefault(company, close)
    return found


def digest_of(store: BronzeStore, table: TableId, file: str) -> str:
    digest = hashlib.sha256()
    with store.filesystem.open(store.path(table, file), "rb") as content:
        while block := content.read(2**22):
            digest.update(block)
    return digest.hexdigest()


def is_intact(store: BronzeStore, table: TableId, close: Close) -> bool:
    try:
        return digest_of(store, table, close.file) == close.sha256
    except FileNotFoundError:
        return False


def record_close(store: BronzeStore, table: TableId, close: Close) -> None:
    """Write the manifest. A close exists only once its manifest does."""
    store.write_manifest(table, close.file.removesuffix(".parquet"), close)
