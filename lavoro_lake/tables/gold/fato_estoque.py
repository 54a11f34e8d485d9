from lavoro_lake.declare import Gold, Link, unchanged
from lavoro_lake.tables.contracts.estoque import Estoque
from lavoro_lake.tables.descriptions import from_the_erps

FATO_ESTOQUE = Gold(
    name="fato_estoque",
    description=from_the_erps(
        "Estoque do grupo ao fim de cada dia fotografado. Não some dias diferentes.",
        "silver *_estoque",
        "fotografia diária",
    ),
    contract=Estoque,
    origins=unchanged(Estoque, "silver *_estoque"),
    key="estoque_id",
    day="data_referencia",
    amount="valor_total",
    branch="filial",
    driving=["estoque"],
    links=[Link("produto_id", "dim_produtos")],
)
