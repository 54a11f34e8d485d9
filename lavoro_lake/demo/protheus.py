"""Writes a business as Protheus stores it: padded text, dates as text, floats, deleted rows."""

from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from lavoro_lake.demo.business import Business, Invoice, Partner
from lavoro_lake.demo.sqlite import Row, write_tables

# Each field's width, or `float` for a number. Every table starts with its branch.
_PARTNER = {"COD": 6, "LOJA": 2, "NOME": 40, "CGC": 14, "EST": 2, "MUN": 30, "EMAIL": 50}
_NOTE = {"DOC": 9, "SERIE": 3, "LOJA": 2, "TIPO": 1}
_ITEM = {**_NOTE, "COD": 15, "TES": 3, "CF": 5, "QUANT": float, "TOTAL": float, "VALICM": float}
_LAYOUTS: dict[str, dict[str, object]] = {
    "SA1": {**_PARTNER, "PESSOA": 1, "MSBLQL": 1},
    "SA2": {**_PARTNER, "MSBLQL": 1},
    "SA3": {"COD": 6, "NOME": 40, "EMAIL": 50, "SUPER": 6, "GEREN": 6},
    "SB1": {"COD": 15, "DESC": 30, "TIPO": 2, "UM": 2, "GRUPO": 4, "POSIPI": 10, "MSBLQL": 1},
    "SBM": {"GRUPO": 4, "DESC": 30},
    "SF4": {"CODIGO": 3, "DUPLIC": 1, "CF": 5},
    "SF2": {**_NOTE, "CLIENTE": 6, "EMISSAO": 8, "VEND1": 6, "VALBRUT": float},
    "SD2": {**_ITEM, "CLIENTE": 6, "ITEM": 2, "EMISSAO": 8, "PRCVEN": float, "DESCON": float},
    "SD1": {
        **_ITEM,
        "FORNECE": 6,
        "ITEM": 4,
        "FORMUL": 1,
        "ITEMGRD": 3,
        "DTDIGIT": 8,
        "VALDESC": float,
        "NFORI": 9,
        "SERIORI": 3,
    },
    "SC7": {
        "NUM": 6,
        "ITEM": 4,
        "SEQUEN": 4,
        "ITEMGRD": 3,
        "FORNECE": 6,
        "LOJA": 2,
        "PRODUTO": 15,
        "EMISSAO": 8,
        "DATPRF": 8,
        "RESIDUO": 1,
        "CONAPRO": 1,
        **dict.fromkeys(["QUANT", "QUJE", "PRECO", "TOTAL", "VLDESC", "MOEDA", "TXMOEDA"], float),
    },
    "SB2": {"COD": 15, "LOCAL": 2, "QATU": float, "VATU1": float, "CM1": float},
    "CT1": {"CONTA": 20, "DESC01": 40, "CTASUP": 20, "CLASSE": 1, "NORMAL": 1},
    "CT2": {
        "DATA": 8,
        "LOTE": 6,
        "SBLOTE": 3,
        "DOC": 6,
        "LINHA": 3,
        "EMPORI": 2,
        "FILORI": 2,
        "MOEDLC": 2,
        "SEQIDX": 5,
        "DC": 1,
        "DEBITO": 20,
        "CREDIT": 20,
        "TPSALD": 1,
        "DTLP": 8,
        "VALOR": float,
    },
}
_SALE = {"TES": "501", "CF": "5102"}
_TRANSFER = {"TES": "503", "CF": "5152"}
_RETURN = {"TES": "101", "CF": "1202"}


class _ProtheusTables:
    def __init__(self) -> None:
        self.tables: dict[str, list[Row]] = {alias: [] for alias in _LAYOUTS}

    def add(self, alias: str, *fields: Row, deleted: bool = False, **more: object) -> None:
        values = {name: value for part in (*fields, more) for name, value in part.items()}
        self.tables[alias].append(_row(alias, values, deleted, len(self.tables[alias]) + 1))


def write_protheus(path: Path, business: Business, suffix: str) -> None:
    database = _ProtheusTables()
    for write in (_masters, _billing, _purchases, _stock, _ledger):
        write(database, business)
    write_tables(
        path,
        {alias + suffix: rows for alias, rows in database.tables.items()},
        blank={alias + suffix: _row(alias, {}, False, 0) for alias in _LAYOUTS},
    )


def _row(alias: str, values: Row, deleted: bool, position: int) -> Row:
    prefix = alias.removeprefix("S")
    layout = {"FILIAL": 2, **_LAYOUTS[alias]}
    row = {f"{prefix}_{name}": _stored(values.get(name), width) for name, width in layout.items()}
    return row | {"D_E_L_E_T_": "*" if deleted else " ", "R_E_C_N_O_": position}


def _stored(value: object, width: object) -> object:
    if not isinstance(width, int):
        return float(str(value or 0))
    if isinstance(value, date):
        return f"{value:%Y%m%d}"
    return f"{value:0{width}}" if isinstance(value, int) else str(value or "").ljust(width)


def _masters(database: _ProtheusTables, business: Business) -> None:
    for customer in business.customers:
        person = "F" if len(customer.document) == 11 else "J"
        database.add("SA1", _partner(customer), PESSOA=person)
    for supplier in business.suppliers:
        database.add("SA2", _partner(supplier))
    for customer in business.customers[:1]:
        database.add("SA1", _partner(customer), NOME="Cadastro repetido", deleted=True)
    for seller in business.sellers:
        bosses = {"SUPER": seller.supervisor, "GEREN": seller.manager}
        database.add("SA3", bosses, COD=seller.number, NOME=seller.name)
    groups = list(dict.fromkeys(product.group for product in business.products))
    for number, group in enumerate(groups, 1):
        database.add("SBM", GRUPO=number, DESC=group)
    for product in business.products:
        fiscal = {"TIPO": "ME", "POSIPI": product.ncm, "GRUPO": groups.index(product.group) + 1}
        database.add("SB1", fiscal, COD=product.code, DESC=product.name, UM=product.unit)
    for operation, bills in [(_SALE, "S"), (_TRANSFER, "N"), (_RETURN, "S")]:
        database.add("SF4", CODIGO=operation["TES"], CF=operation["CF"], DUPLIC=bills)
    database.add("SF4", CODIGO=_SALE["TES"], DUPLIC="N", deleted=True)


def _partner(partner: Partner) -> Row:
    key = {"COD": partner.number, "LOJA": 1, "NOME": partner.name, "CGC": partner.document}
    return key | {"EST": partner.uf, "MUN": partner.city, "EMAIL": partner.email, "MSBLQL": "2"}


def _billing(database: _ProtheusTables, business: Business) -> None:
    for invoice in business.invoices:
        if invoice.kind == "return":
            _return(database, invoice)
        else:
            _invoice(database, invoice)


def _invoice(database: _ProtheusTables, invoice: Invoice) -> None:
    gone = invoice.kind == "cancelled"
    note = {**_note(invoice), "TIPO": "N", "CLIENTE": invoice.customer.number}
    note["EMISSAO"] = invoice.day
    total = sum(item.amount for item in invoice.items)
    database.add("SF2", note, VEND1=invoice.seller.number, VALBRUT=total, deleted=gone)
    for number, item in enumerate(invoice.items, 1):
        database.add(
            "SD2",
            note,
            _TRANSFER if invoice.kind == "transfer" else _SALE,
            {"ITEM": number, "COD": item.product.code, "QUANT": item.quantity},
            {"TOTAL": item.amount, "DESCON": item.discount, "VALICM": item.icms},
            PRCVEN=_unit(item.amount, item.quantity),
            deleted=gone,
        )


def _return(database: _ProtheusTables, invoice: Invoice) -> None:
    note = {**_note(invoice), "TIPO": "D", "FORNECE": invoice.customer.number}
    if invoice.returned:
        note |= {"NFORI": invoice.returned.number, "SERIORI": "1"}
    for number, item in enumerate(invoice.items, 1):
        database.add(
            "SD1",
            note,
            _RETURN,
            {"ITEM": number, "COD": item.product.code, "QUANT": item.quantity},
            {"TOTAL": item.amount + item.discount, "VALDESC": item.discount, "VALICM": item.icms},
            DTDIGIT=invoice.day,
        )


def _note(invoice: Invoice) -> dict[str, object]:
    return {"FILIAL": invoice.branch, "DOC": invoice.number, "SERIE": "1", "LOJA": 1}


def _purchases(database: _ProtheusTables, business: Business) -> None:
    for order in business.purchase_orders:
        item, gross = order.item, order.item.amount + order.item.discount
        database.add(
            "SC7",
            {"FILIAL": order.branch, "NUM": order.number, "ITEM": 1, "CONAPRO": "L", "MOEDA": 1},
            {"FORNECE": order.supplier.number, "LOJA": 1, "PRODUTO": item.product.code},
            {"EMISSAO": order.day, "DATPRF": order.day + timedelta(15)},
            {"QUANT": item.quantity, "QUJE": order.received, "PRECO": _unit(gross, item.quantity)},
            {"TOTAL": gross, "VLDESC": item.discount},
            deleted=order.cancelled,
        )


def _stock(database: _ProtheusTables, business: Business) -> None:
    for stock in business.stock:
        place = {"FILIAL": stock.branch, "COD": stock.product.code}
        balance = {"QATU": stock.quantity, "VATU1": stock.amount}
        database.add("SB2", place, balance, LOCAL=1, CM1=_unit(stock.amount, stock.quantity))
        database.add("SB2", place, LOCAL=98)  # A warehouse that once held the product.


def _ledger(database: _ProtheusTables, business: Business) -> None:
    for account in business.accounts:
        kind = {"CLASSE": "2" if account.parent else "1", "NORMAL": 1 if account.is_debit else 2}
        database.add("CT1", kind, CONTA=account.code, DESC01=account.name, CTASUP=account.parent)
    for entry in business.entries:
        debit, credit = {"DEBITO": entry.debit.code}, {"CREDIT": entry.credit.code}
        both: Row = {"DC": "3", **debit, **credit}
        lines: list[Row] = [both]
        if entry.number % 10 == 0:
            lines = [{"DC": "1", **debit}, {"DC": "2", **credit}, {"DC": "4", "VALOR": 0}]
        if entry.number % 25 == 1:
            dollars = {"MOEDLC": 2, "VALOR": round(entry.amount / 5, 2)}
            lines += [{**both, **dollars}, {**both, "TPSALD": "9"}]
        for number, line in enumerate(lines, 1):
            database.add(
                "CT2",
                {"FILIAL": 1, "DATA": entry.day, "LOTE": 8820, "SBLOTE": 1, "DOC": entry.number},
                {"LINHA": number, "EMPORI": 1, "FILORI": 1, "MOEDLC": 1, "TPSALD": "1"},
                {"VALOR": entry.amount},
                line,
            )


def _unit(amount: Decimal, quantity: int) -> Decimal:
    return round(amount / (quantity or 1), 2)
