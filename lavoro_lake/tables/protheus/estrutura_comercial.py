from lavoro_lake.declare import SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.protheus.system import CONTROL_COLUMNS, PROTHEUS, STAMP

SA3 = SourceTable(
    system="protheus",
    name="sa3",
    table="SA3{table_suffix}",
    description="Cadastro de vendedores, supervisores e gerentes (SA3).",
    columns={
        **dict.fromkeys(["A3_FILIAL", "A3_COD", "A3_NOME", "A3_SUPER", "A3_GEREN"], str),
        **dict.fromkeys(["A3_EMAIL", "A3_MSBLQL"], str),
        **CONTROL_COLUMNS,
    },
    optional=["A3_EMAIL", "A3_MSBLQL", STAMP],
    pii=["A3_NOME", "A3_NREDUZ", "A3_EMAIL", "A3_CGC", "A3_END", "A3_TEL", "A3_CEL"],
)

ESTRUTURA_COMERCIAL = subjects.SELLERS.silver(
    PROTHEUS,
    summary="Vendedores, com supervisor e gerente.",
    tables="SA3",
    origins={
        "vendedor_id": "Campo origem: A3_FILIAL, se houver, e A3_COD. Como id.",
        "codigo": "Campo origem: A3_COD. Sem espaços nas pontas, em maiúsculas.",
        "vendedor": "Campo origem: A3_NOME. Sem espaços nas pontas, em maiúsculas.",
        "supervisor": "Campo origem: A3_NOME de A3_SUPER ou, na falta, o código. Em maiúsculas.",
        "gerente": "Campo origem: A3_NOME de A3_GEREN ou, na falta, o código. Em maiúsculas.",
        "ativo_flag": "Campo origem: A3_MSBLQL. Falso se for 1, bloqueado.",
    },
)
