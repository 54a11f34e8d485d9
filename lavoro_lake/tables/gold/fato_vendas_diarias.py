from datetime import date
from decimal import Decimal

from lavoro_lake.declare import DataFrameModel, Gold, column, money
from lavoro_lake.tables.descriptions import DAILY, DROPPED_FILES, described


class VendaDiaria(DataFrameModel):
    data_pedido: date = column("Campo origem: data_pedido. Coluna de partição.")
    uf: str = column("Campo origem: uf. Sem alteração.")
    categoria: str = column("Campo origem: categoria. Sem alteração.")
    quantidade_pedidos: int = column("Campo derivado: contagem dos pedidos.")
    receita: Decimal = money("Campo origem: receita. Soma dos pedidos, em reais.")


FATO_VENDAS_DIARIAS = Gold(
    name="fato_vendas_diarias",
    description=described(
        "Pedidos e receita por dia, UF e categoria.",
        DAILY,
        DROPPED_FILES,
        "silver *_arquivo_pedidos",
    ),
    contract=VendaDiaria,
    key=["data_pedido", "uf", "categoria"],
    day="data_pedido",
    amount="receita",
    driving=["pedidos"],
    row_count="quantidade_pedidos",
)
