from datetime import date
from decimal import Decimal

from lavoro_lake.declare import UFS, DataFrameModel, Silver, SourceFiles, System, column, money
from lavoro_lake.tables.descriptions import DAILY, DROPPED_FILES, described

ARQUIVO = System(name="arquivo", technology="Arquivo")

FILES = SourceFiles(
    system="arquivo",
    name="pedidos",
    description="Arquivos de pedidos, como foram entregues.",
    columns={
        "pedido_id": str,
        "data_pedido": date,
        "uf": str,
        "categoria": str,
        "preco_unitario": Decimal,
        "quantidade": int,
        "status": str,
    },
    optional=["categoria"],
    day="data_pedido",
    price_and_quantity=("preco_unitario", "quantidade"),
)


class Pedido(DataFrameModel):
    pedido_id: str = column("Campo origem: pedido_id. Completado com # e com o sufixo da empresa.")
    data_pedido: date = column("Campo origem: data_pedido. Coluna de partição.")
    uf: str = column("Campo origem: uf. Em maiúsculas; uma das 27 unidades.", isin=UFS)
    categoria: str = column(
        "Campo origem: categoria. Em maiúsculas; SEM CATEGORIA se vazia.", default="SEM CATEGORIA"
    )
    preco_unitario: Decimal = column("Campo origem: preco_unitario. Em reais, sem alteração.", gt=0)
    quantidade: int = column("Campo origem: quantidade. Sem alteração.", gt=0)
    status: str = column("Campo origem: status. Em maiúsculas.", notin=["CANCELADO"])
    receita: Decimal = money("Campo derivado: preco_unitario vezes quantidade, ao centavo.")


PEDIDOS = Silver(
    system="arquivo",
    name="pedidos",
    description=described(
        "Pedidos válidos, um por linha.", DAILY, DROPPED_FILES, "arquivos de pedidos"
    ),
    contract=Pedido,
    key="pedido_id",
    day="data_pedido",
    amount="receita",
    branch="uf",
)
