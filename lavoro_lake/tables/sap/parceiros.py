"""Customers and suppliers, which have one layout but for the key."""

from collections.abc import Mapping
from typing import Any

from lavoro_lake.declare import SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.sap.options import Options
from lavoro_lake.tables.sap.system import SAP, in_scope, joined

_FIELDS = ["MANDT", "NAME1", "STCD1", "STCD2", "ORT01", "REGIO", "LOEVM"]
_OPTIONAL = ["LAND1", "SPERR", "ADRNR"]
# Bronze keeps every column, so those that no template reads are marked too.
_PERSONAL = [
    *("NAME1", "NAME2", "NAME3", "NAME4", "MCOD1", "MCOD2", "SORTL", "STCD1", "STCD2", "STCD3"),
    *("STRAS", "PSTLZ", "TELF1", "TELF2", "TELFX", "ADR6_SMTP_ADDR"),
]


def _is_main_address(row: Mapping[str, Any], options: Options) -> list[Any]:
    # A row with a person's number is a contact's address.
    return [row["FLGDEFAULT"] == "X", row["PERSNUMBER"].in_(["", " "])]


_EMAIL = joined(
    "ADR6",
    {"ADDRNUMBER": "ADRNR"},
    {"SMTP_ADDR": str},
    client="CLIENT",
    where=_is_main_address,
    required=False,
)


def _origins(key: str, id_column: str) -> dict[str, str]:
    return {
        id_column: f"Campo origem: {key}. Sem zeros à esquerda, como id.",
        "codigo": f"Campo origem: {key}. Sem zeros à esquerda.",
        "nome": "Campo origem: NAME1. Sem espaços nas pontas, em maiúsculas.",
        "cpf_cnpj": "Campo origem: STCD1 (CNPJ) ou STCD2 (CPF). Só letras e dígitos.",
        "uf": "Campo origem: REGIO. Em maiúsculas; EX se LAND1 não é BR.",
        "municipio": "Campo origem: ORT01. Sem espaços nas pontas, em maiúsculas.",
        "email": "Campo origem: SMTP_ADDR do endereço padrão na ADR6. Em minúsculas.",
        "ativo_flag": "Campo origem: LOEVM e SPERR. Falso se algum está marcado.",
    }


KNA1 = SourceTable(
    system="sap",
    project="cdp",
    name="kna1",
    table="KNA1",
    description="Cadastro de clientes (KNA1), com o e-mail padrão (ADR6).",
    columns=dict.fromkeys(["KUNNR", "VBUND", *_FIELDS, *_OPTIONAL], str),
    optional=_OPTIONAL,
    pii=_PERSONAL,
    joins=[_EMAIL],
    where=in_scope(),
)

LFA1 = SourceTable(
    system="sap",
    name="lfa1",
    table="LFA1",
    description="Cadastro de fornecedores (LFA1), com o e-mail padrão (ADR6).",
    columns=dict.fromkeys(["LIFNR", *_FIELDS, *_OPTIONAL], str),
    optional=_OPTIONAL,
    pii=_PERSONAL,
    joins=[_EMAIL],
    where=in_scope(),
)

CLIENTES = subjects.CUSTOMERS.silver(
    SAP,
    summary="Clientes do mandante.",
    tables="KNA1, ADR6",
    origins=_origins("KUNNR", "cliente_id"),
)

FORNECEDORES = subjects.SUPPLIERS.silver(
    SAP,
    summary="Fornecedores do mandante.",
    tables="LFA1, ADR6",
    origins=_origins("LIFNR", "fornecedor_id"),
)
