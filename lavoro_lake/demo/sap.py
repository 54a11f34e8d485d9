"""Writes a business as S/4HANA stores it: padded codes, unsigned amounts, several ledgers."""

from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from lavoro_lake.demo.business import Business, Invoice, Item, Partner
from lavoro_lake.demo.sqlite import Row, write_tables

_COMPANY_CODE = "BR01"
_CHART = "YCOA"

# A number after a field is the width to which zeros pad it, and $ marks a decimal.
_PARTNER = "NAME1 STCD1 STCD2 LAND1 ORT01 REGIO ADRNR:10 LOEVM VBUND"
_LAYOUTS = {
    "T001": "BUKRS WAERS KTOPL",
    "T001K": "BWKEY BUKRS",
    "T001W": "WERKS BWKEY",
    "KNA1": f"KUNNR:10 {_PARTNER}",
    "LFA1": f"LIFNR:10 {_PARTNER}",
    "ADR6": "ADDRNUMBER:10 PERSNUMBER FLGDEFAULT SMTP_ADDR",
    "MARA": "MATNR MTART MATKL:3 MEINS LVORM LAEDA:8",
    "MAKT": "MATNR SPRAS MAKTX",
    "MARC": "MATNR WERKS STEUC",
    "T023T": "SPRAS MATKL:3 WGBEZ",
    "PA0001": "PERNR:8 BUKRS BEGDA:8 ENDDA:8 ENAME",
    "TVGRT": "SPRAS VKGRP:3 BEZEI",
    "TVKBT": "SPRAS VKBUR:4 BEZEI",
    "VBRK": (
        "VBELN:10 FKART VBTYP FKSTO SFAKN BUKRS KUNAG:10 WAERK KURRF$ RFBSK FKDAT:8 ERDAT:8 AEDAT:8"
    ),
    "VBRP": "VBELN:10 POSNR:6 MATNR WERKS FKIMG$ FKLMG$ NETWR$ MWSBP$ SHKZG VKBUR:4 VKGRP:3",
    "VBPA": "VBELN:10 POSNR:6 PARVW PERNR:8 KUNNR",
    "J_1BNFDOC": "DOCNUM:10 DOCDAT:8 CANCEL",
    "J_1BNFLIN": "DOCNUM:10 ITMNUM:6 REFTYP REFKEY:10 REFITM:6 CFOP",
    "J_1BNFSTX": "DOCNUM:10 ITMNUM:6 TAXGRP TAXVAL$ STATTX",
    "EKKO": "EBELN:10 BUKRS BSTYP BSART LIFNR:10 WAERS WKURS$ BEDAT:8",
    "EKPO": "EBELN:10 EBELP:5 MATNR WERKS MENGE$ MEINS NETWR$ LOEKZ ELIKZ RETPO",
    "EKET": "EBELN:10 EBELP:5 ETENR:4 EINDT:8 MENGE$ WEMNG$",
    "NSDM_V_MARD": "MATNR WERKS LGORT:4 LABST$ INSME$ SPEME$",
    "MBVMBEW": "MATNR BWKEY BWTAR LBKUM$ SALK3$",
    "SKA1": "KTOPL SAKNR",
    "SKAT": "SPRAS KTOPL SAKNR TXT50",
    "ACDOCA": "RLDNR RBUKRS GJAHR:4 BELNR:10 DOCLN:6 RACCT HSL$ RHCUR DRCRK POPER:3 BSTAT BUDAT:8",
}
_CLIENT_COLUMNS = {"ACDOCA": "RCLNT", "ADR6": "CLIENT"}
_CFOPS = {"return": "1202AA", "transfer": "5152AA"}


class _SapTables:
    def __init__(self, client: str) -> None:
        self.client = client
        self.tables: dict[str, list[Row]] = {name: [] for name in _LAYOUTS}

    def add(self, table: str, *fields: Row, **more: object) -> None:
        values = {name: value for part in (*fields, more) for name, value in part.items()}
        self.tables[table].append(_row(table, self.client, values))


def write_sap(path: Path, business: Business, client: str) -> None:
    database = _SapTables(client)
    for write in (_organisation, _partners, _products, _billing, _purchases, _stock, _ledger):
        write(database, business)
    # A test client, copied from this one long ago, repeats its keys.
    for table, rows in database.tables.items():
        copied = {_CLIENT_COLUMNS.get(table, "MANDT"): "000" if client == "999" else "999"}
        rows.extend([{**row, **copied} for row in rows[:3]])
    tables = database.tables | {"TCURX": [{"CURRKEY": "CLP", "CURRDEC": 0}]}
    write_tables(path, tables, blank={table: _row(table, client, {}) for table in _LAYOUTS})


def _row(table: str, client: str, values: Row) -> Row:
    row: dict[str, object] = {_CLIENT_COLUMNS.get(table, "MANDT"): client}
    for field in _LAYOUTS[table].split():
        name, _, width = field.removesuffix("$").partition(":")
        value = values.get(name)
        if field.endswith("$"):
            row[name] = Decimal(str(value or 0))
        elif isinstance(value, date):
            row[name] = f"{value:%Y%m%d}"
        else:
            row[name] = str(value or "").zfill(int(width or 0))
    return row


def _plant(branch: int) -> str:
    return f"BR{branch}0"


def _organisation(database: _SapTables, business: Business) -> None:
    database.add("T001", BUKRS=_COMPANY_CODE, WAERS="BRL", KTOPL=_CHART)
    placed = (business.invoices, business.purchase_orders, business.stock)
    for plant in sorted({_plant(thing.branch) for things in placed for thing in things}):
        database.add("T001W", WERKS=plant, BWKEY=plant)
        database.add("T001K", BWKEY=plant, BUKRS=_COMPANY_CODE)
    for seller in business.sellers:
        period = {"BEGDA": "20200101", "ENDDA": "99991231", "BUKRS": _COMPANY_CODE}
        database.add("PA0001", period, PERNR=seller.number, ENAME=seller.name)
        if any(other.supervisor == seller.number for other in business.sellers):
            database.add("TVGRT", SPRAS="P", VKGRP=seller.number, BEZEI=seller.name)
        if any(other.manager == seller.number for other in business.sellers):
            database.add("TVKBT", SPRAS="P", VKBUR=seller.number, BEZEI=seller.name)


def _partners(database: _SapTables, business: Business) -> None:
    for customer in business.customers:
        database.add("KNA1", _partner(database, customer), KUNNR=customer.number)
    for supplier in business.suppliers:
        database.add("LFA1", _partner(database, supplier), LIFNR=supplier.number)


def _partner(database: _SapTables, partner: Partner) -> Row:
    address = len(database.tables["ADR6"]) + 1
    database.add("ADR6", ADDRNUMBER=address, FLGDEFAULT="X", SMTP_ADDR=partner.email)
    document = {"STCD2" if len(partner.document) == 11 else "STCD1": partner.document}
    place = {"LAND1": "BR", "REGIO": partner.uf, "ORT01": partner.city}
    return {"NAME1": partner.name, "ADRNR": address, **document, **place}


def _products(database: _SapTables, business: Business) -> None:
    groups = list(dict.fromkeys(product.group for product in business.products))
    for number, group in enumerate(groups, 1):
        database.add("T023T", SPRAS="P", MATKL=number, WGBEZ=group)
    for product in business.products:
        key = {"MATNR": product.code}
        database.add(
            "MARA", key, MTART="HAWA", MATKL=groups.index(product.group) + 1, MEINS=product.unit
        )
        database.add("MAKT", key, SPRAS="P", MAKTX=product.name)
        database.add("MAKT", key, SPRAS="E", MAKTX=f"Material {product.code}")
        database.add("MARC", key, WERKS=_plant(1), STEUC=product.ncm)


def _billing(database: _SapTables, business: Business) -> None:
    for invoice in business.invoices:
        number = 90_000_000 + invoice.number
        flag = "X" if invoice.kind == "cancelled" else ""
        kind, category = ("RE", "O") if invoice.kind == "return" else ("F2", "M")
        _document(database, invoice, number, {"FKART": kind, "VBTYP": category, "FKSTO": flag})
        database.add("J_1BNFDOC", DOCNUM=invoice.number, DOCDAT=invoice.day, CANCEL=flag)
        for position, item in enumerate(invoice.items, 1):
            line = {"DOCNUM": invoice.number, "ITMNUM": 10 * position}
            link = {"REFTYP": "BI", "REFKEY": number, "REFITM": 10 * position}
            database.add("J_1BNFLIN", line, link, CFOP=_CFOPS.get(invoice.kind, "5102AA"))
            database.add("J_1BNFSTX", line, TAXGRP="ICMS", TAXVAL=item.icms)
            database.add("J_1BNFSTX", line, TAXGRP="IPI", TAXVAL=_ipi(item))
        if flag:
            reversal = {"FKART": "S1", "VBTYP": "N", "SFAKN": f"{number:010}"}
            _document(database, invoice, number + 5_000_000, reversal)
        if invoice.number % 50 == 1:
            _document(database, invoice, number + 7_000_000, {"FKART": "F8", "VBTYP": "U"})


def _ipi(item: Item) -> Decimal:
    """Compute the IPI. It is added to the price, so it is in MWSBP and is not revenue."""
    return round(item.amount / 50, 2) if item.product.group == "Defensivos" else Decimal(0)


def _document(database: _SapTables, invoice: Invoice, number: int, kind: Row) -> None:
    key, seller = {"VBELN": number}, invoice.seller
    database.add(
        "VBRK",
        key,
        kind,
        {"BUKRS": _COMPANY_CODE, "KUNAG": invoice.customer.number, "WAERK": "BRL", "KURRF": 1},
        {"RFBSK": "C", "FKDAT": invoice.day, "ERDAT": invoice.day},
    )
    database.add("VBPA", key, PARVW="VE", PERNR=seller.number)
    database.add("VBPA", key, PARVW="RE", KUNNR=f"{invoice.customer.number:010}")
    for position, item in enumerate(invoice.items, 1):
        database.add(
            "VBRP",
            key,
            {"POSNR": 10 * position, "MATNR": item.product.code, "WERKS": _plant(invoice.branch)},
            {"FKIMG": item.quantity, "FKLMG": item.quantity},
            {"NETWR": item.amount - item.icms, "MWSBP": item.icms + _ipi(item)},
            {"VKGRP": seller.supervisor, "VKBUR": seller.manager},
            SHKZG="X" if invoice.kind == "return" else "",
        )


def _purchases(database: _SapTables, business: Business) -> None:
    for order in business.purchase_orders:
        item, key = order.item, {"EBELN": 4_500_000_000 + order.number, "EBELP": 10}
        database.add(
            "EKKO",
            key,
            {"BUKRS": _COMPANY_CODE, "BSTYP": "F", "BSART": "NB", "LIFNR": order.supplier.number},
            {"WAERS": "BRL", "WKURS": 1, "BEDAT": order.day},
        )
        database.add(
            "EKPO",
            key,
            {"MATNR": item.product.code, "WERKS": _plant(order.branch), "MEINS": item.product.unit},
            {"MENGE": item.quantity, "NETWR": item.amount, "LOEKZ": "L" if order.cancelled else ""},
        )
        first = item.quantity // 2
        arrived = min(first, order.received)
        deliveries = [(first, arrived), (item.quantity - first, order.received - arrived)]
        for line, (due, received) in enumerate(deliveries, 1):
            day = order.day + timedelta(15 * line)
            database.add("EKET", key, ETENR=line, EINDT=day, MENGE=due, WEMNG=received)


def _stock(database: _SapTables, business: Business) -> None:
    for stock in business.stock:
        key, plant = {"MATNR": stock.product.code}, _plant(stock.branch)
        inspected = stock.quantity // 7
        database.add("NSDM_V_MARD", key, WERKS=plant, LGORT=1, LABST=stock.quantity - inspected)
        database.add("NSDM_V_MARD", key, WERKS=plant, LGORT=2, INSME=inspected)
        database.add("MBVMBEW", key, BWKEY=plant, LBKUM=stock.quantity, SALK3=stock.amount)


def _ledger(database: _SapTables, business: Business) -> None:
    for account in business.accounts:
        if account.parent:  # SAP's chart holds only the accounts that take postings.
            for chart in (_CHART, "INT"):
                key = {"KTOPL": chart, "SAKNR": account.code.zfill(10)}
                database.add("SKA1", key)
                database.add("SKAT", key, SPRAS="P", TXT50=account.name)
    for entry in business.entries:
        sides = [(entry.debit, "S", entry.amount), (entry.credit, "H", -entry.amount)]
        for ledger in ("0L", "2L") if entry.number % 10 == 1 else ("0L",):
            for line, (account, side, amount) in enumerate(sides, 1):
                database.add(
                    "ACDOCA",
                    {"RLDNR": ledger, "RBUKRS": _COMPANY_CODE, "BELNR": 100_000_000 + entry.number},
                    {"GJAHR": entry.day.year, "POPER": entry.day.month, "BUDAT": entry.day},
                    {"DOCLN": line, "RACCT": account.code.zfill(10), "DRCRK": side},
                    {"HSL": amount, "RHCUR": "BRL"},
                )
