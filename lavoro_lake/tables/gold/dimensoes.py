"""The dimensions of master data. Each gathers one silver table of every company."""

from typing import Any

from lavoro_lake.declare import DataFrameModel, Dimension, column, unchanged
from lavoro_lake.tables import subjects
from lavoro_lake.tables.contracts.cadastros import Cliente
from lavoro_lake.tables.descriptions import from_the_erps


def _dimension(
    subject: subjects.Subject,
    summary: str,
    contract: type[DataFrameModel] | None = None,
    **more: Any,
) -> Dimension:
    source = f"silver *_{subject.name}"
    seen = "Campo derivado: dia da fotografia em que estes valores apareceram."
    return Dimension(
        name=f"dim_{subject.name}",
        project=subject.project,
        description=from_the_erps(summary, source, "fotografia diária"),
        origins=unchanged(subject.contract, source) | {subject.day: seen},
        contract=contract or subject.contract,
        key=subject.key,
        driving=[subject.name],
        **more,
    )


class ClienteDoGrupo(Cliente):
    cliente_grupo_key: str = column(
        "Campo derivado: SHA-256 do CPF ou CNPJ, igual em todas as empresas; sem um, cliente_id.",
        pii=True,
    )


DIM_CLIENTES = _dimension(
    subjects.CUSTOMERS, "Clientes de cada empresa, como estão hoje.", contract=ClienteDoGrupo
)
DIM_FORNECEDORES = _dimension(subjects.SUPPLIERS, "Fornecedores, como estão hoje.")
DIM_PRODUTOS = _dimension(
    subjects.PRODUCTS, "Produtos, com o grupo atual e o anterior.", scd=3, tracked=["grupo"]
)
DIM_ESTRUTURA_COMERCIAL = _dimension(
    subjects.SELLERS, "Vendedores e as suas chefias: uma linha por versão, com a vigência.", scd=2
)
DIM_CONTAS_CONTABEIS = _dimension(subjects.ACCOUNTS, "O plano de contas de cada empresa.")
