from decimal import Decimal

from lavoro_lake.declare import Join, Rule, SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.protheus.system import CONTROL_COLUMNS, PROTHEUS, STAMP, is_live

_RATES = [f"M2_MOEDA{number}" for number in range(2, 6)]

SC7 = SourceTable(
    system="protheus",
    name="sc7",
    table="SC7{table_suffix}",
    description="Itens dos pedidos de compra (SC7), com as cotações do dia da emissão (SM2).",
    columns={
        **dict.fromkeys(["C7_FILIAL", "C7_NUM", "C7_ITEM", "C7_SEQUEN", "C7_ITEMGRD"], str),
        **dict.fromkeys(["C7_FORNECE", "C7_LOJA", "C7_PRODUTO", "C7_RESIDUO", "C7_CONAPRO"], str),
        **dict.fromkeys(["C7_EMISSAO", "C7_DATPRF", "C7_ENCER"], str),
        **dict.fromkeys(["C7_QUANT", "C7_QUJE", "C7_TOTAL", "C7_VLDESC", "C7_TXMOEDA"], Decimal),
        "C7_MOEDA": int,
        **CONTROL_COLUMNS,
    },
    optional=["C7_SEQUEN", "C7_ITEMGRD", "C7_ENCER", *_RATES, STAMP],
    joins=[
        Join(
            table="SM2{table_suffix}",
            on={"M2_DATA": "C7_EMISSAO"},
            where=is_live,
            columns=dict.fromkeys(_RATES, Decimal),
            required=False,
        )
    ],
    day="C7_EMISSAO",
    opening=True,
    amount="C7_TOTAL",
    branch="C7_FILIAL",
    change_mark=STAMP,
    change_mark_zone="UTC",
    watch=["C7_DATPRF"],  # An old order is rescheduled in place.
)

PEDIDOS_DE_COMPRA = subjects.PURCHASES.silver(
    PROTHEUS,
    summary="Itens dos pedidos de compra, com os anteriores ao lake que seguem em aberto.",
    tables="SC7, SM2, SA2, SB1",
    origins={
        "pedido_id": "Campo origem: C7_FILIAL, C7_NUM, C7_ITEM, C7_SEQUEN e C7_ITEMGRD. Como id.",
        "filial": "Campo origem: C7_FILIAL. Sem espaços.",
        "data_referencia": "Campo derivado: C7_EMISSAO ou, se anterior, o primeiro dia do lake.",
        "data_emissao": "Campo origem: C7_EMISSAO. Como data.",
        "data_entrega": "Campo origem: C7_DATPRF. Como data.",
        "numero_pedido": "Campo origem: C7_NUM. Sem espaços.",
        "fornecedor_id": "Campo origem: C7_FORNECE e C7_LOJA, na SA2 da filial. Como id.",
        "produto_id": "Campo origem: C7_PRODUTO, na SB1 que a filial enxerga. Como id.",
        "situacao": "Campo derivado: ENCERRADO sem saldo; BLOQUEADO se C7_CONAPRO é B ou R.",
        "moeda": "Campo origem: C7_MOEDA. Traduzido pela opção currencies da empresa.",
        "quantidade": "Campo origem: C7_QUANT. Sem alteração.",
        "quantidade_em_aberto": "Campo derivado: C7_QUANT menos C7_QUJE; zero se C7_RESIDUO é S "
        "ou C7_ENCER é E.",
        "valor_total": "Campo origem: C7_TOTAL menos C7_VLDESC, vezes C7_TXMOEDA ou a taxa da SM2.",
        "valor_em_aberto": "Campo derivado: valor_total, na proporção da quantidade em aberto.",
    },
    rules=[
        Rule(
            "TAXA_DESCONHECIDA",
            "taxa > 0",
            "An order in another currency has a rate, its own or its day's in SM2.",
            "numero_pedido",
        )
    ],
)
