from decimal import Decimal

from lavoro_lake.declare import Rule, SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.sap.system import SAP, currency_joins, in_scope, joined

_OPTIONAL_IN_HEADER = ["LOEKZ", "RESWK", "FRGRL", "LASTCHANGEDATETIME"]

EKPO = SourceTable(
    system="sap",
    name="ekpo",
    table="EKPO",
    description="Itens dos documentos de compra (EKPO), com o cabeçalho (EKKO).",
    columns={
        **dict.fromkeys(["MANDT", "EBELN", "EBELP", "MATNR", "WERKS"], str),
        **dict.fromkeys(["LOEKZ", "ELIKZ", "RETPO", "STAPO"], str),
        **dict.fromkeys(["MENGE", "NETWR", "UMREZ", "UMREN"], Decimal),
    },
    optional=["UMREZ", "UMREN", "STAPO", *(f"EKKO_{name}" for name in _OPTIONAL_IN_HEADER)],
    joins=[
        joined(
            "EKKO",
            {"EBELN": "EBELN"},
            {
                **dict.fromkeys(["BUKRS", "BSTYP", "BSART", "LIFNR", "WAERS", "BEDAT"], str),
                **dict.fromkeys(_OPTIONAL_IN_HEADER, str),
                "WKURS": Decimal,
            },
        ),
        *currency_joins("EKKO_BUKRS", "EKKO_WAERS"),
    ],
    where=in_scope("EKKO_BUKRS"),
    day="EKKO_BEDAT",  # AEDAT, despite its name, is only the day on which it was typed.
    opening=True,
    amount="NETWR",
    branch="WERKS",
    change_mark="EKKO_LASTCHANGEDATETIME",
    change_mark_zone="UTC",
)

EKET = SourceTable(
    system="sap",
    name="eket",
    table="EKET",
    description="Divisões de remessa (EKET), no dia do seu pedido (EKKO).",
    columns={
        **dict.fromkeys(["MANDT", "EBELN", "EBELP", "EINDT"], str),
        **dict.fromkeys(["MENGE", "WEMNG"], Decimal),
    },
    joins=[joined("EKKO", {"EBELN": "EBELN"}, {"BUKRS": str, "BEDAT": str})],
    where=in_scope("EKKO_BUKRS"),
    day="EKKO_BEDAT",
    watch=["EINDT"],  # An old order is rescheduled in place.
    opening=True,
)

PEDIDOS_DE_COMPRA = subjects.PURCHASES.silver(
    SAP,
    summary="Itens dos pedidos de compra, com os anteriores ao lake que seguem em aberto.",
    tables="EKPO, EKKO, EKET, T001, TCURX",
    origins={
        "pedido_id": "Campo origem: EBELN e EBELP. Sem zeros à esquerda, como id.",
        "filial": "Campo origem: WERKS ou, na falta, BUKRS. Sem espaços.",
        "data_referencia": "Campo derivado: BEDAT ou, se anterior, o primeiro dia do lake.",
        "data_emissao": "Campo origem: BEDAT. Como data.",
        "data_entrega": "Campo origem: EINDT. O da primeira remessa pendente, ou o da última.",
        "numero_pedido": "Campo origem: EBELN. Sem zeros à esquerda.",
        "fornecedor_id": "Campo origem: LIFNR. Sem zeros à esquerda, como id.",
        "produto_id": "Campo origem: MATNR. Sem zeros à esquerda, como id.",
        "situacao": "Campo derivado: ENCERRADO sem saldo; BLOQUEADO se LOEKZ é S ou há FRGRL.",
        "moeda": "Campo origem: WAERS. Em maiúsculas.",
        "quantidade": "Campo origem: MENGE. Vezes UMREZ sobre UMREN; negativa se há RETPO.",
        "quantidade_em_aberto": "Campo derivado: MENGE menos a soma de WEMNG; zero se há ELIKZ.",
        "valor_total": "Campo origem: NETWR. Em reais por WKURS; negativo se há RETPO.",
        "valor_em_aberto": "Campo derivado: valor_total, na proporção da quantidade em aberto.",
    },
    driving=["ekpo"],
    rules=[
        Rule("TIPO_DESCONHECIDO", "tipo IS NOT NULL", "BSTYP is filled.", "numero_pedido"),
        Rule(
            "TAXA_DESCONHECIDA",
            "tem_taxa",
            "An order in another currency has a rate to the real.",
            "numero_pedido",
        ),
        subjects.HAS_READABLE_DETAILS,
    ],
)
