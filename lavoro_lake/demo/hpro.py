"""Writes a business as exported files. HPro's layout is not public, so the headings are made up."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path

from lavoro_lake.demo.business import Business, Invoice

# The company's lines in lake.yaml, to be indented under its name.
HPRO_SETTINGS = """\
system: hpro
faturamento:
  columns:
    data_emissao: Emissão
    numero_documento: Nota
    cliente_id: Cliente
    produto_id: Produto
    vendedor_id: Vendedor
    tipo_operacao: Tipo
    quantidade: Qtde
    valor_total: Valor Bruto
    valor_desconto: Desconto
    valor_icms: ICMS
  sales: V
  returns: D
  ignored: T
  cancelled: C
  live: N
  subtract_discount: true
estoque:
  columns: {produto_id: Produto, quantidade: Saldo, valor_total: Custo Total}
clientes:
  columns: {cliente_id: Código, nome: Razão Social, municipio: Cidade}
produtos:
  columns: {produto_id: Código}
estrutura_comercial:
  columns: {vendedor_id: Código, vendedor: Nome}
"""

_BILLING = (
    "Filial;Emissão;Nota;Item;Tipo;Situação;Cliente;Vendedor;Produto;Qtde;Valor Bruto;Desconto;ICMS"
)
_TYPES = {"sale": "V", "cancelled": "V", "return": "D", "transfer": "T"}


def write_hpro(drop_folder: Path, business: Business, days: Sequence[date]) -> None:
    """Drop a billing file for each day, and the stock and master data of the last."""

    def drop(table: str, day: date, header: str, rows: Iterable[Sequence[object]]) -> None:
        folder = drop_folder / f"{business.company}_hpro_{table}"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"{table}_{day}.csv").open("w", encoding="cp1252", newline="") as file:
            writer = csv.writer(file, delimiter=";")
            writer.writerow(header.split(";"))
            writer.writerows(map(_cell, row) for row in rows)

    for day in days:
        issued = (invoice for invoice in business.invoices if invoice.day == day)
        drop("faturamento", day, _BILLING, (row for i in issued for row in _items(i)))
    names = {seller.number: seller.name for seller in business.sellers}
    snapshots: dict[str, tuple[str, Iterable[Sequence[object]]]] = {
        "estoque": (
            "Filial;Produto;Saldo;Custo Total",
            ((s.branch, s.product.code, s.quantity, s.amount) for s in business.stock),
        ),
        "clientes": (
            "Código;Razão Social;CPF/CNPJ;UF;Cidade;E-mail",
            ((c.number, c.name, c.document, c.uf, c.city, c.email) for c in business.customers),
        ),
        "produtos": (
            "Código;Descrição;Grupo;Unidade;NCM",
            ((p.code, p.name, p.group, p.unit, p.ncm) for p in business.products),
        ),
        "estrutura_comercial": (
            "Código;Nome;Supervisor;Gerente",
            (
                (s.number, s.name, names.get(s.supervisor or 0), names.get(s.manager or 0))
                for s in business.sellers
            ),
        ),
    }
    for table, (header, rows) in snapshots.items():
        drop(table, days[-1], header, rows)


def _items(invoice: Invoice) -> Iterator[Sequence[object]]:
    document = (invoice.branch, invoice.day, invoice.number)
    status = (_TYPES[invoice.kind], "C" if invoice.kind == "cancelled" else "N")
    parties = (invoice.customer.number, invoice.seller.number)
    for number, item in enumerate(invoice.items, 1):
        figures = (item.quantity, item.amount + item.discount, item.discount, item.icms)
        yield (*document, number, *status, *parties, item.product.code, *figures)


def _cell(value: object) -> object:
    if isinstance(value, Decimal):
        return f"{value:.2f}".replace(".", ",")
    return f"{value:%d/%m/%Y}" if isinstance(value, date) else value
