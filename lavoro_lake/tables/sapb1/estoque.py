from decimal import Decimal

from lavoro_lake.declare import Join, SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.sapb1.system import SAPB1

OITW = SourceTable(
    system="sapb1",
    name="oitw",
    table="OITW",
    description="Saldo por item e depósito (OITW), com o custo do item (OITM) e a filial (OWHS).",
    columns={
        **dict.fromkeys(["ItemCode", "WhsCode"], str),
        **dict.fromkeys(["OnHand", "AvgPrice", "StockValue"], Decimal),
    },
    optional=["StockValue", "Item_AvgPrice", "BPLid"],
    joins=[
        Join(
            table="OITM",
            on={"ItemCode": "ItemCode"},
            columns={"Item_AvgPrice": Decimal, "InvntItem": str},
            rename={"Item_AvgPrice": "AvgPrice"},
        ),
        Join(table="OWHS", on={"WhsCode": "WhsCode"}, columns={"BPLid": int}, required=False),
    ],
    amount="OnHand",
    branch="WhsCode",
)

ESTOQUE = subjects.STOCK.silver(
    SAPB1,
    summary="Saldo de cada item em cada depósito.",
    tables="OITW, OITM, OWHS",
    origins={
        "estoque_id": "Campo origem: WhsCode e ItemCode. Como id.",
        "filial": "Campo origem: OWHS.BPLid. Como texto; SEM FILIAL se vazio.",
        "armazem": "Campo origem: WhsCode. Em maiúsculas.",
        "produto_id": "Campo origem: ItemCode. Como id.",
        "quantidade": "Campo origem: OnHand. Sem alteração: inclui o que está reservado.",
        "valor_total": "Campo origem: OITW.StockValue. Se zero, OnHand vezes o AvgPrice do "
        "depósito ou, se também zero, o do item.",
    },
    rules=[subjects.HAS_A_COST],
    on_failure={"SEM_CUSTO": "warn"},
)
