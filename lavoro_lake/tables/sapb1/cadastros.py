from collections.abc import Mapping
from datetime import date
from typing import Any

from lavoro_lake.declare import Join, Silver, SourceTable
from lavoro_lake.model.sources import Conditions
from lavoro_lake.tables import subjects
from lavoro_lake.tables.sapb1.system import SAPB1, Options

# A partner or an item is active or blocked outright, or else between two days.
_PERIODS = dict.fromkeys(["validFrom", "validTo", "frozenFrom", "frozenTo"], date)
_ACTIVITY = {"validFor": str, "frozenFor": str, **_PERIODS}
_ACTIVE = "Campo derivado: no dia, frozenFor não o bloqueia nem validFor o deixa de fora."


def _is_supplier(row: Mapping[str, Any], options: Options) -> list[Any]:
    return [row["CardType"] == "S"]


def _is_no_supplier(row: Mapping[str, Any], options: Options) -> list[Any]:
    return [(row["CardType"] != "S") | row["CardType"].is_(None)]


def _partners(who: str, project: str, where: Conditions) -> tuple[SourceTable, SourceTable]:
    """Customers and suppliers share their tables, but customers' data must stay in cdp."""
    cards = SourceTable(
        system="sapb1",
        project=project,
        name="ocrd",
        table="OCRD",
        description=f"Parceiros de negócio (OCRD): {who}.",
        columns={
            **dict.fromkeys(["CardCode", "CardName", "CardType", "E_Mail"], str),
            **dict.fromkeys(["City", "State1", "Country"], str),
            **_ACTIVITY,
        },
        optional=["Country", *_PERIODS],
        pii=["CardName", "E_Mail"],
        where=where,
    )
    tax_ids = SourceTable(
        system="sapb1",
        project=project,
        name="crd7",
        table="CRD7",
        description=f"CNPJ e CPF por endereço (CRD7): {who}.",
        columns=dict.fromkeys(["CardCode", "Address", "TaxId0", "TaxId4"], str),
        pii=["Address", "TaxId0", "TaxId4"],
        joins=[Join(table="OCRD", on={"CardCode": "CardCode"}, columns={"CardType": str})],
        where=where,
    )
    return cards, tax_ids


def _partner_table(subject: subjects.Subject) -> Silver:
    return subject.silver(
        SAPB1,
        summary=f"Cadastro de {subject.name}.",
        tables="OCRD, CRD7",
        origins={
            subject.key: "Campo origem: CardCode. Como id.",
            "codigo": "Campo origem: CardCode. Em maiúsculas.",
            "nome": "Campo origem: CardName. Em maiúsculas.",
            "cpf_cnpj": "Campo origem: TaxId0 ou TaxId4, de preferência da linha sem endereço. "
            "Sem pontuação.",
            "uf": "Campo origem: State1. Em maiúsculas; EX se Country não é BR.",
            "municipio": "Campo origem: City. Em maiúsculas.",
            "email": "Campo origem: E_Mail. Em minúsculas.",
            "ativo_flag": _ACTIVE,
        },
    )


CUSTOMER_OCRD, CUSTOMER_CRD7 = _partners("clientes e leads", "cdp", _is_no_supplier)
SUPPLIER_OCRD, SUPPLIER_CRD7 = _partners("fornecedores", "operacoes", _is_supplier)
CLIENTES = _partner_table(subjects.CUSTOMERS)
FORNECEDORES = _partner_table(subjects.SUPPLIERS)

OITM = SourceTable(
    system="sapb1",
    name="oitm",
    table="OITM",
    description="Itens (OITM), com o grupo (OITB) e o NCM (ONCM).",
    columns={
        **dict.fromkeys(["ItemCode", "ItemName", "InvntryUom"], str),
        **dict.fromkeys(["ItmsGrpCod", "NCMCode"], int),
        **_ACTIVITY,
    },
    optional=list(_ACTIVITY),
    joins=[
        Join(table="OITB", on={"ItmsGrpCod": "ItmsGrpCod"}, columns={"ItmsGrpNam": str}),
        # OITM.NCMCode is only a pointer, and differs from ONCM.NcmCode in nothing but case.
        Join(
            table="ONCM",
            on={"AbsEntry": "NCMCode"},
            columns={"Ncm": str},
            rename={"Ncm": "NcmCode"},
        ),
    ],
)

PRODUTOS = subjects.PRODUCTS.silver(
    SAPB1,
    summary="Cadastro de itens.",
    tables="OITM, OITB, ONCM",
    origins={
        "produto_id": "Campo origem: ItemCode. Como id.",
        "codigo": "Campo origem: ItemCode. Em maiúsculas.",
        "descricao": "Campo origem: ItemName. Em maiúsculas.",
        "grupo": "Campo origem: OITB.ItmsGrpNam. Em maiúsculas.",
        "unidade": "Campo origem: InvntryUom. Em maiúsculas.",
        "ncm": "Campo origem: ONCM.NcmCode. Só os dígitos.",
        "ativo_flag": _ACTIVE,
    },
)

OSLP = SourceTable(
    system="sapb1",
    name="oslp",
    table="OSLP",
    description="Vendedores (OSLP).",
    columns={"SlpCode": int, "SlpName": str, "Active": str, "Email": str},
    optional=["Email"],
    pii=["SlpName", "Email"],
)

ESTRUTURA_COMERCIAL = subjects.SELLERS.silver(
    SAPB1,
    summary="Vendedores. O Business One não lhes dá hierarquia.",
    tables="OSLP",
    origins={
        "vendedor_id": "Campo origem: SlpCode. Como id.",
        "codigo": "Campo origem: SlpCode. Como texto.",
        "vendedor": "Campo origem: SlpName. Em maiúsculas.",
        "supervisor": "Campo origem: nenhum, pois a OSLP não tem hierarquia. Sempre vazio.",
        "gerente": "Campo origem: nenhum, pois a OSLP não tem hierarquia. Sempre vazio.",
        "ativo_flag": "Campo derivado: Active não é N.",
    },
)
