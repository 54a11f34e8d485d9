from lavoro_lake.declare import SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.protheus.system import CONTROL_COLUMNS, PROTHEUS, STAMP

SB1 = SourceTable(
    system="protheus",
    name="sb1",
    table="SB1{table_suffix}",
    description="Cadastro de produtos (SB1).",
    columns={
        **dict.fromkeys(["B1_FILIAL", "B1_COD", "B1_DESC", "B1_UM", "B1_GRUPO"], str),
        **dict.fromkeys(["B1_POSIPI", "B1_MSBLQL"], str),
        **CONTROL_COLUMNS,
    },
    optional=["B1_MSBLQL", STAMP],
)

SBM = SourceTable(
    system="protheus",
    name="sbm",
    table="SBM{table_suffix}",
    description="Grupos de produtos (SBM).",
    columns={"BM_FILIAL": str, "BM_GRUPO": str, "BM_DESC": str, **CONTROL_COLUMNS},
    optional=[STAMP],
    required=False,
)

PRODUTOS = subjects.PRODUCTS.silver(
    PROTHEUS,
    summary="Produtos, com o seu grupo.",
    tables="SB1, SBM",
    origins={
        "produto_id": "Campo origem: B1_FILIAL, se houver, e B1_COD. Como id.",
        "codigo": "Campo origem: B1_COD. Sem espaços nas pontas, em maiúsculas.",
        "descricao": "Campo origem: B1_DESC. Sem espaços nas pontas, em maiúsculas.",
        "grupo": "Campo origem: BM_DESC ou, na falta, B1_GRUPO. Em maiúsculas.",
        "unidade": "Campo origem: B1_UM. Em maiúsculas.",
        "ncm": "Campo origem: B1_POSIPI. Só os dígitos.",
        "ativo_flag": "Campo origem: B1_MSBLQL. Falso se for 1, bloqueado.",
    },
)
