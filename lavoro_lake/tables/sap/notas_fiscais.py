"""The notas fiscais of billing documents, which give an item's CFOP and its taxes by kind.

Billing adds these rows up and does not account for them, so a join here may match several.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from lavoro_lake.declare import Join, SourceTable
from lavoro_lake.tables.sap.options import Options
from lavoro_lake.tables.sap.system import in_scope, joined

_LINE = dict.fromkeys(["DOCNUM", "ITMNUM", "REFITM", "CFOP"], str)
_OPTIONAL = ["J_1BNFDOC_CHADAT", "J_1BNFSTX_STATTX"]


def _is_of_billing(row: Mapping[str, Any], options: Options) -> list[Any]:
    return [row["REFTYP"] == "BI"]


def _is_companys_nota(row: Mapping[str, Any], options: Options) -> list[Any]:
    return [*in_scope("VBRK_BUKRS")(row, options), *_is_of_billing(row, options)]


def _is_companys_cancellation(row: Mapping[str, Any], options: Options) -> list[Any]:
    return [*in_scope("BUKRS")(row, options), row["SFAKN"].not_in(["", " "])]


def _is_added_to_the_price(row: Mapping[str, Any], options: Options) -> list[Any]:
    return [row["TAXGRP"].in_(options.added_taxes)]


def _header_and_taxes(prefix: str, required: bool) -> list[Join]:
    nota = {"DOCNUM": f"{prefix}DOCNUM"}
    return [
        joined("J_1BNFDOC", nota, {"CANCEL": str, "CHADAT": str}, required=required),
        joined(
            "J_1BNFSTX",
            nota | {"ITMNUM": f"{prefix}ITMNUM"},
            {"TAXVAL": Decimal, "STATTX": str},
            where=_is_added_to_the_price,
            required=required,
        ),
    ]


J_1BNFLIN = SourceTable(
    system="sap",
    name="j_1bnflin",
    table="J_1BNFLIN",
    description="Itens das notas fiscais de faturamento (J_1BNFLIN), no dia da fatura (VBRK), "
    "com uma linha por imposto somado ao preço (J_1BNFSTX).",
    columns=dict.fromkeys(["MANDT", "REFTYP", "REFKEY"], str) | _LINE,
    joins=[
        joined("VBRK", {"VBELN": "REFKEY"}, {"FKDAT": str, "BUKRS": str}),
        *_header_and_taxes("", required=True),
    ],
    optional=_OPTIONAL,
    where=_is_companys_nota,
    day="VBRK_FKDAT",
    required=False,
)

# Joined at the source, because what a cancellation cancels may be older than the lake.
CANCELLATIONS = SourceTable(
    system="sap",
    name="estornos",
    table="VBRK",
    description="Estornos (VBRK), com os itens e os impostos das notas fiscais que estornam.",
    columns=dict.fromkeys(["MANDT", "VBELN", "SFAKN", "BUKRS", "FKDAT"], str),
    joins=[
        joined("J_1BNFLIN", {"REFKEY": "SFAKN"}, _LINE, where=_is_of_billing, required=False),
        *_header_and_taxes("J_1BNFLIN_", required=False),
    ],
    optional=_OPTIONAL,
    where=_is_companys_cancellation,
    day="FKDAT",
)
