"""A company's activity, independent of any ERP, and the totals that a correct lake must show."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal, TypeVar

_K = TypeVar("_K")


@dataclass(frozen=True)
class Partner:
    number: int
    name: str
    document: str  # A CPF or CNPJ, without punctuation.
    uf: str
    city: str
    email: str


@dataclass(frozen=True)
class Product:
    code: str
    name: str
    group: str
    unit: str
    ncm: str
    price: Decimal


@dataclass(frozen=True)
class Seller:
    number: int
    name: str
    supervisor: int | None = None
    manager: int | None = None


@dataclass(frozen=True)
class Account:
    code: str
    name: str
    is_debit: bool
    parent: str | None = None  # An account with no parent only groups others.


@dataclass(frozen=True)
class Item:
    product: Product
    quantity: int
    amount: Decimal  # Net of the discount, with the ICMS inside.
    discount: Decimal = Decimal(0)
    icms: Decimal = Decimal(0)


@dataclass(frozen=True)
class Invoice:
    number: int
    day: date
    branch: int
    customer: Partner
    seller: Seller
    items: tuple[Item, ...]
    # Only sales and returns are revenue. Every ERP also holds the others, which must be filtered.
    kind: Literal["sale", "return", "cancelled", "transfer"] = "sale"
    returned: "Invoice | None" = None


@dataclass(frozen=True)
class PurchaseOrder:
    number: int
    day: date  # An order from before the lake's first day is still open.
    branch: int
    supplier: Partner
    item: Item
    received: int
    cancelled: bool = False


@dataclass(frozen=True)
class StockPosition:
    branch: int
    product: Product
    quantity: int
    amount: Decimal


@dataclass(frozen=True)
class JournalEntry:
    number: int
    day: date  # An entry from before the lake's first day makes an opening balance.
    debit: Account
    credit: Account
    amount: Decimal


@dataclass
class Business:
    company: str
    cnpj: str
    customers: list[Partner]
    suppliers: list[Partner]
    products: list[Product]
    sellers: list[Seller]
    accounts: list[Account]
    invoices: list[Invoice] = field(default_factory=list)
    purchase_orders: list[PurchaseOrder] = field(default_factory=list)
    stock: list[StockPosition] = field(default_factory=list)
    entries: list[JournalEntry] = field(default_factory=list)

    def revenue(self) -> dict[date, Decimal]:
        signs = {"sale": 1, "return": -1}
        return _sums(
            (invoice.day, signs.get(invoice.kind, 0) * item.amount)
            for invoice in self.invoices
            for item in invoice.items
        )

    def purchases(self) -> dict[date, Decimal]:
        return _sums((o.day, o.item.amount) for o in self.purchase_orders if not o.cancelled)

    def stock_value(self) -> Decimal:
        return sum((position.amount for position in self.stock), Decimal(0))

    def balances(self) -> dict[str, Decimal]:
        """Return each account's closing balance, debits positive."""
        sides = (((e.debit.code, e.amount), (e.credit.code, -e.amount)) for e in self.entries)
        return _sums(side for both in sides for side in both)


def _sums(pairs: Iterable[tuple[_K, Decimal]]) -> dict[_K, Decimal]:
    totals: dict[_K, Decimal] = defaultdict(Decimal)
    for key, amount in pairs:
        totals[key] += amount
    return dict(totals)
