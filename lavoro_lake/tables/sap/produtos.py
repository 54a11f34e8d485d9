from lavoro_lake.declare import SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.sap.system import SAP, in_language, in_scope, joined

MARA = SourceTable(
    system="sap",
    name="mara",
    table="MARA",
    description="Cadastro de materiais (MARA), com o nome (MAKT) e o do grupo (T023T).",
    columns=dict.fromkeys(["MANDT", "MATNR", "MATKL", "MEINS", "LVORM", "LAEDA"], str),
    optional=["LAEDA"],
    joins=[
        joined("MAKT", {"MATNR": "MATNR"}, {"MAKTX": str}, where=in_language),
        joined("T023T", {"MATKL": "MATKL"}, {"WGBEZ": str}, where=in_language, required=False),
    ],
    where=in_scope(),
)

MARC = SourceTable(
    system="sap",
    name="marc",
    table="MARC",
    description="Dados do material em cada centro (MARC), entre eles o NCM.",
    columns=dict.fromkeys(["MANDT", "MATNR", "STEUC"], str),
    where=in_scope(),
    required=False,
)

PRODUTOS = subjects.PRODUCTS.silver(
    SAP,
    summary="Materiais do mandante.",
    tables="MARA, MAKT, MARC, T023T",
    origins={
        "produto_id": "Campo origem: MATNR. Sem zeros à esquerda se só tem dígitos, como id.",
        "codigo": "Campo origem: MATNR. Sem zeros à esquerda se só tem dígitos.",
        "descricao": "Campo origem: MAKTX, no idioma da empresa. Em maiúsculas.",
        "grupo": "Campo origem: WGBEZ ou, na falta, MATKL. Em maiúsculas.",
        "unidade": "Campo origem: MEINS. Em maiúsculas.",
        "ncm": "Campo origem: STEUC da MARC. Só os dígitos.",
        "ativo_flag": "Campo origem: LVORM. Falso se marcado para eliminação.",
    },
)
