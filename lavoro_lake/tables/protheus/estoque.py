from decimal import Decimal

from lavoro_lake.declare import SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.protheus.system import CONTROL_COLUMNS, PROTHEUS, STAMP

SB2 = SourceTable(
    system="protheus",
    name="sb2",
    table="SB2{table_suffix}",
    description="Saldos atuais (SB2). A tabela não tem histórico: cada dia é uma fotografia.",
    columns={
        **dict.fromkeys(["B2_FILIAL", "B2_COD", "B2_LOCAL"], str),
        **dict.fromkeys(["B2_QATU", "B2_VATU1"], Decimal),
        **CONTROL_COLUMNS,
    },
    optional=[STAMP],
    amount="B2_VATU1",
    branch="B2_FILIAL",
)

ESTOQUE = subjects.STOCK.silver(
    PROTHEUS,
    summary="Saldo de cada produto em cada armazém.",
    tables="SB2, SB1",
    origins={
        "estoque_id": "Campo origem: B2_FILIAL, B2_LOCAL e B2_COD. Como id.",
        "filial": "Campo origem: B2_FILIAL. Sem espaços.",
        "armazem": "Campo origem: B2_LOCAL. Sem espaços.",
        "produto_id": "Campo origem: B2_COD, na SB1 que a filial enxerga. Como id.",
        "quantidade": "Campo origem: B2_QATU. Sem descontar reservas.",
        "valor_total": "Campo origem: B2_VATU1. Arredondado ao centavo.",
    },
)
