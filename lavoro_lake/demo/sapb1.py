"""Writes a business as SAP Business One stores it.

Returns are positive, a cancellation is a second document, and some discounts are in the header.
"""

from collections import defaultdict
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from lavoro_lake.demo.business import Business, Invoice, Item, Partner, Product, Seller
from lavoro_lake.demo.invention import invent
from lavoro_lake.demo.sqlite import Row, write_tables

_Tables = dict[str, list[Row]]

_ZERO = Decimal(0)
_ICMS = 10  # Its tax type in OSTT.
_CFOPS = {"sale": "5102", "cancelled": "5102", "transfer": "5152", "return": "1202"}


def write_sapb1(path: Path, business: Business) -> None:
    # A short demo may have no returns or purchases, but the ERP still has their tables. A sample
    # business supplies the columns.
    sample = _tables(invent(business.company, [date(2026, 3, 2), date(2026, 3, 3)]))
    written = _tables(business)
    tables = {name: written.get(name, []) for name in sample}
    write_tables(path, tables, {name: rows[0] for name, rows in sample.items()})


def _tables(business: Business) -> _Tables:
    tables: _Tables = defaultdict(list)
    _master_data(tables, business)
    for invoice in business.invoices:
        if invoice.kind == "cancelled":
            original = _document(tables, invoice, "Y")
            _document(tables, invoice, "C", base=original)
        else:
            _document(tables, invoice, "N")
    _purchases(tables, business)
    _stock(tables, business)
    _ledger(tables, business)
    return tables


def _master_data(tables: _Tables, business: Business) -> None:
    for kind, partners in [("C", business.customers), ("S", business.suppliers)]:
        for partner in partners:
            _partner(tables, partner, kind)
    groups = sorted({product.group for product in business.products})
    tables["OITB"] = [{"ItmsGrpCod": 100 + n, "ItmsGrpNam": name} for n, name in enumerate(groups)]
    for number, product in enumerate(business.products, 1):
        ncm = f"{product.ncm[:4]}.{product.ncm[4:6]}.{product.ncm[6:]}"
        tables["ONCM"].append({"AbsEntry": number, "NcmCode": ncm})
        tables["OITM"].append(_item_card(product, 100 + groups.index(product.group), number))
    for seller in [Seller(-1, "-Nenhum vendedor-"), *business.sellers]:
        tables["OSLP"].append({"SlpCode": seller.number, "SlpName": seller.name, "Active": "Y"})
    tables["OSTT"].append({"AbsId": _ICMS, "NfTaxId": 1})
    tables["ONFT"].append({"AbsId": 1, "Code": "ICMS"})


def _item_card(product: Product, group: int, ncm: int) -> Row:
    return {
        "ItemCode": product.code,
        "ItemName": product.name,
        "ItmsGrpCod": group,
        "InvntryUom": product.unit,
        "InvntItem": "Y",
        "NCMCode": ncm,
        "AvgPrice": _ZERO,
    }


def _partner(tables: _Tables, partner: Partner, kind: str) -> None:
    code = _card_code(partner, kind)
    tables["OCRD"].append(
        {
            "CardCode": code,
            "CardName": partner.name,
            "CardType": kind,
            "E_Mail": partner.email,
            "City": partner.city,
            "State1": partner.uf,
            "validFor": "Y",
            "frozenFor": "N",
        }
    )
    is_firm = len(partner.document) == 14
    cnpj, cpf = (partner.document, None) if is_firm else (None, partner.document)
    for address in ("", "Entrega"):
        tables["CRD7"].append({"CardCode": code, "Address": address, "TaxId0": cnpj, "TaxId4": cpf})


def _document(tables: _Tables, invoice: Invoice, status: str, base: int | None = None) -> int:
    """Write an invoice or a credit memo, and give its DocEntry."""
    kind = "RIN" if invoice.kind == "return" else "INV"
    entry = len(tables[f"O{kind}"]) + 1
    total = sum((item.amount for item in invoice.items), _ZERO)
    # The discounts of every other document are given in its header.
    in_header = entry % 2 == 1
    discount = sum((item.discount for item in invoice.items if in_header), _ZERO)
    tables[f"O{kind}"].append(
        {
            "DocEntry": entry,
            "DocNum": entry,
            "Serial": invoice.number,
            "CANCELED": status,
            "CardCode": _card_code(invoice.customer, "C"),
            "SlpCode": invoice.seller.number,
            "BPLId": invoice.branch,
            "DiscPrcnt": round(100 * discount / (total + discount), 6) if discount else _ZERO,
            "DiscSum": discount,
            "DocTotal": total,
            "DocDate": _moment(invoice.day),
        }
    )
    for number, item in enumerate(invoice.items):
        key = {"DocEntry": entry, "LineNum": number}
        tables[f"{kind}1"].append(
            {
                **key,
                "ItemCode": item.product.code,
                **_in_boxes(item),
                "LineTotal": item.amount + item.discount if in_header else item.amount,
                "VatSum": item.icms,
                "CFOPCode": _CFOPS[invoice.kind],
                "BaseType": 13 if base else -1,
                "BaseEntry": base or 0,
            }
        )
        tables[f"{kind}4"].append({**key, "staType": _ICMS, "TaxSum": item.icms, "TaxInPrice": "Y"})
    return entry


def _purchases(tables: _Tables, business: Business) -> None:
    for order in business.purchase_orders:
        pending = 0 if order.cancelled else order.item.quantity - order.received
        status = "O" if pending else "C"
        tables["OPOR"].append(
            {
                "DocEntry": order.number,
                "DocNum": order.number,
                "CardCode": _card_code(order.supplier, "S"),
                "CANCELED": "Y" if order.cancelled else "N",
                "DocStatus": status,
                "BPLId": order.branch,
                "DocDate": _moment(order.day),
            }
        )
        tables["POR1"].append(
            {
                "DocEntry": order.number,
                "LineNum": 0,
                "ItemCode": order.item.product.code,
                "Quantity": Decimal(order.item.quantity),
                "OpenQty": Decimal(pending),
                "LineStatus": status,
                "Currency": "R$",
                "LineTotal": order.item.amount,
                "ShipDate": _moment(order.day + timedelta(30)),
            }
        )


def _stock(tables: _Tables, business: Business) -> None:
    for branch in sorted({position.branch for position in business.stock}):
        tables["OWHS"].append({"WhsCode": f"{branch:02}", "BPLid": branch})
    for position in business.stock:
        tables["OITW"].append(
            {
                "ItemCode": position.product.code,
                "WhsCode": f"{position.branch:02}",
                "OnHand": Decimal(position.quantity),
                "AvgPrice": round(position.amount / (position.quantity or 1), 6),
                "StockValue": position.amount,
            }
        )


def _ledger(tables: _Tables, business: Business) -> None:
    for account in business.accounts:
        tables["OACT"].append(
            {
                "AcctCode": account.code,
                "AcctName": account.name,
                "FatherNum": account.parent,
                "Postable": "Y" if account.parent else "N",
                "GroupMask": 1 if account.is_debit else 2,
            }
        )
    for entry in business.entries:
        tables["OJDT"].append({"TransId": entry.number, "RefDate": _moment(entry.day)})
        sides = [(entry.debit, entry.amount, _ZERO), (entry.credit, _ZERO, entry.amount)]
        for line, (account, debit, credit) in enumerate(sides):
            tables["JDT1"].append(
                {
                    "TransId": entry.number,
                    "Line_ID": line,
                    "Account": account.code,
                    "Debit": debit,
                    "Credit": credit,
                    "TransType": "30",
                    "BPLId": 1,
                }
            )


def _in_boxes(item: Item) -> Row:
    """Sell by the box of four when the quantity fills whole boxes."""
    per_box = 4 if item.quantity % 4 == 0 else 1
    return {"Quantity": Decimal(item.quantity // per_box), "NumPerMsr": Decimal(per_box)}


def _card_code(partner: Partner, kind: str) -> str:
    return f"{'C' if kind == 'C' else 'F'}{partner.number:05}"


def _moment(day: date) -> str:
    return f"{day} 00:00:00"
