from lavoro_lake.declare import Gold, Link, column, unchanged
from lavoro_lake.tables.contracts.pedidos_de_compra import PedidoDeCompra
from lavoro_lake.tables.descriptions import from_the_erps


class PedidoDoGrupo(PedidoDeCompra):
    saldo_inicial_flag: bool = column(
        "Campo derivado: emitido antes do primeiro dia da empresa no lake, ou em seu ERP anterior."
    )


FATO_PEDIDOS_DE_COMPRA = Gold(
    name="fato_pedidos_de_compra",
    description=from_the_erps(
        "Pedidos de compra do grupo, uma linha por item. O primeiro dia de cada empresa traz os "
        "anteriores ainda em aberto, com saldo_inicial_flag: deixe-os fora ao somar compras. Um "
        "pedido migrado de ERP aparece nos dois; some o que está em aberto só no ERP atual.",
        "silver *_pedidos_de_compra",
    ),
    contract=PedidoDoGrupo,
    origins=unchanged(PedidoDeCompra, "silver *_pedidos_de_compra"),
    key="pedido_id",
    day="data_referencia",
    amount="valor_total",
    branch="filial",
    driving=["pedidos_de_compra"],
    links=[Link("fornecedor_id", "dim_fornecedores"), Link("produto_id", "dim_produtos")],
)
