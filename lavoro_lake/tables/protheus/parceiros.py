"""Customers and suppliers, which have one layout under two prefixes."""

from lavoro_lake.declare import SourceTable
from lavoro_lake.tables import subjects
from lavoro_lake.tables.protheus.system import CONTROL_COLUMNS, PROTHEUS, STAMP

_FIELDS = ["FILIAL", "COD", "LOJA", "NOME", "CGC", "EST", "MUN", "EMAIL", "MSBLQL"]
# Bronze keeps every column, so those that no template reads are marked too.
_PERSONAL = ["NOME", "NREDUZ", "CGC", "EMAIL", "END", "CEP", "TEL", "CONTATO", "PFISICA", "INSCR"]


def _origins(prefix: str, id_column: str) -> dict[str, str]:
    return {
        id_column: f"Campo origem: {prefix}_FILIAL, {prefix}_COD e {prefix}_LOJA. Como id.",
        "codigo": f"Campo origem: {prefix}_COD e {prefix}_LOJA. Unidos por uma barra.",
        "nome": f"Campo origem: {prefix}_NOME. Sem espaços nas pontas, em maiúsculas.",
        "cpf_cnpj": f"Campo origem: {prefix}_CGC. Só letras e dígitos.",
        "uf": f"Campo origem: {prefix}_EST. Em maiúsculas; EX no exterior.",
        "municipio": f"Campo origem: {prefix}_MUN. Sem espaços nas pontas, em maiúsculas.",
        "email": f"Campo origem: {prefix}_EMAIL. Sem espaços nas pontas, em minúsculas.",
        "ativo_flag": f"Campo origem: {prefix}_MSBLQL. Falso se for 1, bloqueado.",
    }


SA1 = SourceTable(
    system="protheus",
    project="cdp",
    name="sa1",
    table="SA1{table_suffix}",
    description="Cadastro de clientes (SA1).",
    columns={**{f"A1_{field}": str for field in _FIELDS}, "A1_FILTRF": str, **CONTROL_COLUMNS},
    optional=["A1_EMAIL", "A1_MSBLQL", "A1_FILTRF", STAMP],
    pii=[f"A1_{field}" for field in [*_PERSONAL, "RG", "DTNASC"]],
)

SA2 = SourceTable(
    system="protheus",
    name="sa2",
    table="SA2{table_suffix}",
    description="Cadastro de fornecedores (SA2).",
    columns={**{f"A2_{field}": str for field in _FIELDS}, **CONTROL_COLUMNS},
    optional=["A2_EMAIL", "A2_MSBLQL", STAMP],
    pii=[f"A2_{field}" for field in [*_PERSONAL, "AGENCIA", "NUMCON"]],
)

CLIENTES = subjects.CUSTOMERS.silver(
    PROTHEUS,
    summary="Clientes, um por código e loja.",
    tables="SA1",
    origins=_origins("A1", "cliente_id"),
)

FORNECEDORES = subjects.SUPPLIERS.silver(
    PROTHEUS,
    summary="Fornecedores, um por código e loja.",
    tables="SA2",
    origins=_origins("A2", "fornecedor_id"),
)
