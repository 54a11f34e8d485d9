"""The shipped order tables, read from a database in place of files."""

from dataclasses import replace

from lavoro_lake.declare import SourceTable
from lavoro_lake.tables.arquivo import pedidos

SOURCE = SourceTable(
    system="loja",
    name="pedidos",
    description="Pedidos, como estão no banco da loja.",
    table="pedidos",
    columns=pedidos.FILES.columns,
    day="data_pedido",
    amount="preco_unitario",
)

SILVER = replace(pedidos.PEDIDOS, system="loja", template="arquivo_pedidos.sql")
