"""Generates a company's business. The same name and days always give the same result."""

import random
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from stdnum.br import cnpj

from lavoro_lake.demo.business import (
    Account,
    Business,
    Invoice,
    Item,
    JournalEntry,
    Partner,
    Product,
    PurchaseOrder,
    Seller,
    StockPosition,
)

_BRANCHES = (1, 2, 3)
_WEEK = (1.0, 1.05, 1.0, 1.05, 0.9, 0.4, 0.2)  # Trade on each weekday, Monday first.
_INVOICES_A_DAY = 60
_CITIES = [("PR", "Londrina"), ("MT", "Sorriso"), ("GO", "Rio Verde"), ("SP", "Itararé")]
_FARMS = ["Boa Vista", "São João", "Três Rios", "Ipê Amarelo", "Água Limpa", "Santa Fé"]
_PRODUCTS = [
    Product("SOJA-01", "Semente de soja", "Sementes", "SC", "12011000", Decimal("318.40")),
    Product("MILHO-01", "Semente de milho", "Sementes", "SC", "10051000", Decimal("412.75")),
    Product("UREIA-01", "Ureia granulada", "Fertilizantes", "SC", "31021010", Decimal("187.33")),
    Product("MAP-01", "Fosfato monoamônico", "Fertilizantes", "SC", "31054000", Decimal("264.09")),
    Product("HERB-01", "Herbicida 20 L", "Defensivos", "UN", "38089324", Decimal("389.90")),
    Product("FUNG-01", "Fungicida 5 L", "Defensivos", "UN", "38089299", Decimal("247.15")),
]
_ACCOUNTS = [
    Account("1", "Ativo", True),
    RECEIVABLES := Account("110201", "Clientes", True, "1"),
    CASH := Account("110101", "Bancos", True, "1"),
    Account("2", "Passivo", False),
    CAPITAL := Account("230101", "Capital social", False, "2"),
    Account("3", "Resultado", False),
    SALES := Account("310101", "Receita de vendas", False, "3"),
]


def invent(company: str, days: Sequence[date], sisters: Sequence[str] = ()) -> Business:
    """Generate the activity of `days`. `sisters` are companies of the group that are customers."""
    rng = random.Random(company)
    customers = [_farmer(number) for number in sorted(rng.sample(range(1, 121), 60))]
    customers += [
        _firm(900 + n, name.replace("_", " ").title(), name) for n, name in enumerate(sisters)
    ]
    business = Business(
        company,
        cnpj_of(company),
        customers,
        suppliers=[_firm(n, f"Indústria Química {n}", f"supplier {n}") for n in range(1, 9)],
        products=_PRODUCTS,
        sellers=[
            Seller(1, "Gerente Regional"),
            Seller(2, "Supervisora Norte", manager=1),
            *(Seller(n, f"Vendedor {n}", supervisor=2, manager=1) for n in range(3, 9)),
        ],
        accounts=_ACCOUNTS,
    )
    before = days[0] - timedelta(20)
    business.entries.append(JournalEntry(1, before, CASH, CAPITAL, Decimal("5000000.00")))
    business.purchase_orders.append(
        PurchaseOrder(1, before, 1, business.suppliers[0], _item(rng, 200), received=50)
    )
    for day in days:
        _trade(business, day, random.Random(f"{company} {day}"))
    for branch in _BRANCHES:
        for product in _PRODUCTS:
            quantity = rng.randint(50, 900)
            cost = _centavos(product.price * Decimal("0.8"))
            business.stock.append(StockPosition(branch, product, quantity, quantity * cost))
    return business


def cnpj_of(name: str) -> str:
    stem = f"{random.Random(name).randrange(10**8):08}0001"
    return stem + cnpj.calc_check_digits(stem)


def daily_count(usual: int, day: date, rng: random.Random) -> int:
    return round(usual * _WEEK[day.weekday()] * rng.uniform(0.98, 1.02))


def _trade(business: Business, day: date, rng: random.Random) -> None:
    sales = [invoice for invoice in business.invoices if invoice.kind == "sale"]
    for invoice in _invoices(business, day, rng, sales):
        business.invoices.append(invoice)
        amount = sum((item.amount for item in invoice.items), Decimal(0))
        if invoice.kind in ("sale", "return"):
            sides = (RECEIVABLES, SALES) if invoice.kind == "sale" else (SALES, RECEIVABLES)
            business.entries.append(JournalEntry(len(business.entries) + 1, day, *sides, amount))
    for number in range(8 if day.weekday() < 5 else 0):
        item = _item(rng, rng.randint(100, 140))
        business.purchase_orders.append(
            PurchaseOrder(
                len(business.purchase_orders) + 1,
                day,
                _BRANCHES[number % len(_BRANCHES)],
                rng.choice(business.suppliers),
                item,
                received=rng.choice([0, item.quantity // 2, item.quantity]),
                cancelled=number == 7,
            )
        )


def _invoices(
    business: Business, day: date, rng: random.Random, earlier: Sequence[Invoice]
) -> Iterator[Invoice]:
    for position in range(daily_count(_INVOICES_A_DAY, day, rng)):
        number = len(business.invoices) + 1
        if position % 40 == 39 and earlier:
            sale = rng.choice(earlier[-200:])
            back = _item(rng, 1, sale.items[0].product)
            yield Invoice(
                number, day, sale.branch, sale.customer, sale.seller, (back,), "return", sale
            )
            continue
        yield Invoice(
            number,
            day,
            _BRANCHES[position % len(_BRANCHES)],
            rng.choice(business.customers),
            rng.choice(business.sellers[2:]),
            tuple(_item(rng, rng.randint(16, 24), product) for product in rng.sample(_PRODUCTS, 3)),
            "cancelled" if position % 25 == 20 else "transfer" if position % 25 == 10 else "sale",
        )


def _item(rng: random.Random, quantity: int, product: Product | None = None) -> Item:
    product = product or rng.choice(_PRODUCTS)
    discount = _centavos(product.price * rng.choice([0, 0, 3, 5]) / 100) * quantity
    amount = product.price * quantity - discount
    return Item(product, quantity, amount, discount, _centavos(amount * Decimal("0.04")))


def _farmer(number: int) -> Partner:
    """Make a customer. The same number gives the same farmer in every company."""
    digits = [int(digit) for digit in f"{random.Random(number).randrange(10**9):09}"]
    for _ in range(2):
        weighted = sum(digit * (len(digits) + 1 - place) for place, digit in enumerate(digits))
        digits.append(weighted * 10 % 11 % 10)
    uf, city = _CITIES[number % len(_CITIES)]
    name = f"Fazenda {_FARMS[number % len(_FARMS)]} {number}"
    return Partner(
        number, name, "".join(map(str, digits)), uf, city, f"Fazenda{number}@example.com"
    )


def _firm(number: int, name: str, identity: str) -> Partner:
    return Partner(number, name, cnpj_of(identity), "SP", "Campinas", f"firma{number}@example.com")


def _centavos(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
