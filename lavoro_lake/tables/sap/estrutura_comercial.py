from collections.abc import Mapping
from typing import Any

from lavoro_lake.declare import SourceQuery, SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.sap.options import Options
from lavoro_lake.tables.sap.system import SAP, in_language, in_scope


def _is_companys_text(row: Mapping[str, Any], options: Options) -> list[Any]:
    return [*in_scope()(row, options), *in_language(row, options)]


VENDEDORES = SourceQuery(
    system="sap",
    name="vendedores",
    description="Vendedores das faturas (VBPA), com o escritório e a equipe da última (VBRP).",
    columns=dict.fromkeys(["VENDEDOR", "VKBUR", "VKGRP"], str),
)

PA0001 = SourceTable(
    system="sap",
    name="pa0001",
    table="PA0001",
    description="Atribuição organizacional dos empregados (PA0001), que dá o nome do vendedor.",
    columns=dict.fromkeys(["MANDT", "PERNR", "BEGDA", "ENDDA", "ENAME"], str),
    pii=["ENAME", "SNAME"],
    where=in_scope("BUKRS"),
    required=False,
)

TVGRT = SourceTable(
    system="sap",
    name="tvgrt",
    table="TVGRT",
    description="Nomes das equipes de vendas (TVGRT).",
    columns=dict.fromkeys(["MANDT", "SPRAS", "VKGRP", "BEZEI"], str),
    where=_is_companys_text,
    required=False,
)

TVKBT = SourceTable(
    system="sap",
    name="tvkbt",
    table="TVKBT",
    description="Nomes dos escritórios de vendas (TVKBT).",
    columns=dict.fromkeys(["MANDT", "SPRAS", "VKBUR", "BEZEI"], str),
    where=_is_companys_text,
    required=False,
)

ESTRUTURA_COMERCIAL = subjects.SELLERS.silver(
    SAP,
    summary="Vendedores que já faturaram, com a equipe e o escritório da sua última fatura.",
    tables="VBPA, VBRK, VBRP, PA0001, TVGRT, TVKBT",
    extraction="query, uma fotografia por dia",
    origins={
        "vendedor_id": "Campo origem: o parceiro vendedor da VBPA. Sem zeros à esquerda, como id.",
        "codigo": "Campo origem: o parceiro vendedor da VBPA. Sem zeros à esquerda.",
        "vendedor": "Campo origem: ENAME da PA0001. Em maiúsculas.",
        "supervisor": "Campo origem: BEZEI da TVGRT ou, na falta, VKGRP. Em maiúsculas.",
        "gerente": "Campo origem: BEZEI da TVKBT ou, na falta, VKBUR. Em maiúsculas.",
        "ativo_flag": "Campo origem: ENDDA da PA0001. Falso se o último período já terminou.",
    },
)
